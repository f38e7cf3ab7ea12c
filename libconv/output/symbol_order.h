/* What the two formats that order functions share. */
#ifndef CONV_OUTPUT_SYMBOL_ORDER_H
#define CONV_OUTPUT_SYMBOL_ORDER_H

#include "output/format.h"

enum {
	/* A layout that has no place for this percentage of the counts deserves a warning. */
	CONV_NOTABLE_LAYOUT_LOSS = 5
};

/* Fails if there are none. */
struct conv_error *conv_read_functions_to_order(const struct conv_image *image,
						struct conv_linked_functions *functions);

/* If not, the call below counts the function's heat as lost. */
bool conv_linker_can_name(const struct conv_linked_function *function);

/* Fills `order` with the indexes of the functions that ran, and writes their names. */
struct conv_error *conv_write_function_order(struct conv_binary_flow *binary,
					     struct conv_linked_functions *functions,
					     bool orders_sections, struct conv_indexes *order,
					     struct conv_format_file *file);

#endif

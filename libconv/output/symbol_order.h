/* What the two formats that order functions share. */
#ifndef CONV_OUTPUT_SYMBOL_ORDER_H
#define CONV_OUTPUT_SYMBOL_ORDER_H

#include "output/format.h"

/* Fails if there are none. */
struct conv_error *conv_read_functions_to_order(const struct conv_image *image,
						struct conv_linked_functions *functions);

/* Fills `order` with the indexes of the functions that ran, and writes their names. */
struct conv_error *conv_write_function_order(struct conv_binary_flow *binary,
					     struct conv_linked_functions *functions,
					     bool orders_sections, struct conv_indexes *order,
					     struct conv_format_file *file);

#endif

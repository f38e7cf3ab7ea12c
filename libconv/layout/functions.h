/* The functions of a binary as a linker knows them: by their symbols. */
#ifndef CONV_LAYOUT_FUNCTIONS_H
#define CONV_LAYOUT_FUNCTIONS_H

#include "base/vector.h"
#include "binary/image/image.h"

struct conv_linked_function {
	uint64_t start;
	uint64_t end;
	const char *const *names; /* aliases and folded functions; sorted, each once */
	uint32_t name_count;
	uint32_t whole;	      /* its own index, or that of the function that it is a part of */
	uint64_t placed_size; /* of what will be placed under its name */
	uint64_t heat;	      /* the ranges or addresses that were counted in it */
};

/* By address, and disjoint. Zeroed, it is empty. */
struct conv_linked_functions {
	CONV_VECTOR(struct conv_linked_function) all;
	const char **names;
};

void conv_linked_functions_deinit(struct conv_linked_functions *functions);

/* It finds none in a stripped binary. */
struct conv_error *conv_linked_functions_read(struct conv_linked_functions *functions,
					      const struct conv_image *image);

/* NULL if the address is in none. */
struct conv_linked_function *conv_linked_function_at(const struct conv_linked_functions *functions,
						     uint64_t link_addr);

/* Whether a file of lines and words can hold the text as one word. */
bool conv_is_one_word(const char *text);

#endif

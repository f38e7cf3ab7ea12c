/* The functions and data that a binary takes from other modules. */
#ifndef CONV_BINARY_IMAGE_IMPORTS_H
#define CONV_BINARY_IMAGE_IMPORTS_H

#include "binary/image/image.h"

struct conv_import {
	uint64_t slot_link_addr; /* where the loader puts its address */
	const char *name;
};

struct conv_imports CONV_VECTOR_OF(struct conv_import);

/* Appends nothing unless the image is an x86-64 ELF file. Damaged entries are left out. */
struct conv_error *conv_image_imports(const struct conv_image *image, struct conv_imports *imports);

#endif

/* Where an ELF file has its code, for other tools' counts. hwpgo's own offsets need none of it. */
#ifndef CONV_BINARY_IMAGE_FILE_LAYOUT_H
#define CONV_BINARY_IMAGE_FILE_LAYOUT_H

#include "binary/image/image.h"

/* Appends a kernel module's sections of code, with their offsets in the .ko file. */
struct conv_error *conv_image_module_sections(const struct conv_image *image,
					      struct conv_code_segments *sections);

/* The link address of the first loaded segment of an ELF image, whether or not it is code. */
struct conv_error *conv_image_first_load(const struct conv_image *image, uint64_t *link_addr);

#endif

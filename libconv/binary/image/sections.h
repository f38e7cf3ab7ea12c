/* Sections of an ELF file that hold neither code nor debug info. */
#ifndef CONV_BINARY_IMAGE_SECTIONS_H
#define CONV_BINARY_IMAGE_SECTIONS_H

#include "base/buffer.h"
#include "binary/image/image.h"

/* It does not read the section. */
bool conv_image_has_section(const struct conv_image *image, const char *name);

/* Appends the contents of every section of that type, decompressed and relocated. */
struct conv_error *conv_image_copy_sections(const struct conv_image *image, uint32_t type,
					    struct conv_buffer *contents);

#endif

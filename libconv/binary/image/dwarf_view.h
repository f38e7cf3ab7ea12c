/*
 * libdw 0.188 reads only ELF files, and finds no DWARF in one compressed with zstd. This shows it
 * debug sections from anywhere, without copying them.
 */
#ifndef CONV_BINARY_IMAGE_DWARF_VIEW_H
#define CONV_BINARY_IMAGE_DWARF_VIEW_H

#include "binary/image/image.h"

struct conv_debug_section {
	const char *name; /* such as ".debug_info" */
	const uint8_t *bytes;
	size_t size;
};

struct conv_debug_sections CONV_VECTOR_OF(struct conv_debug_section);

/*
 * The caller ends the handle. The sections' bytes must outlive it, and are neither compressed nor
 * in need of relocation. Sections with names that libdw does not know are left out.
 */
struct conv_error *conv_dwarf_view_open(const struct conv_debug_sections *sections,
					struct Elf **ret);

#endif

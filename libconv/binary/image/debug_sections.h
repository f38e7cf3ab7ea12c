/* The DWARF sections of one file, decompressed and relocated. */
#ifndef CONV_BINARY_IMAGE_DEBUG_SECTIONS_H
#define CONV_BINARY_IMAGE_DEBUG_SECTIONS_H

#include "base/cursor.h"
#include "base/progress.h"
#include "binary/image/dwarf_view.h"

/* Threads may share it, each through a view of its own. Zeroed, it is empty. */
struct conv_dwarf_data {
	struct conv_debug_sections sections; /* named .debug_*, without "z" or ".dwo" */
	CONV_VECTOR(void *) copies;
	size_t expanded_size; /* of all copies */
	const struct conv_image *file;
};

struct conv_dwarf_reading {
	bool split;
	/* Leaves it to the caller to load what it needs of .debug_info, .debug_line and .debug_str.
	 */
	bool is_lazy;
	size_t thread_count; /* for decompressing; 0 for one per CPU */
	const struct conv_progress *progress;
};

/*
 * Reads the sections that profiles need: those named *.dwo if `split`, else the others. The file
 * must outlive the data, which needs conv_dwarf_data_deinit even after a failure.
 */
struct conv_error *conv_dwarf_data_read(struct conv_dwarf_data *data, const struct conv_image *file,
					bool split);
struct conv_error *conv_dwarf_data_read_with(struct conv_dwarf_data *data,
					     const struct conv_image *file,
					     struct conv_dwarf_reading reading);
void conv_dwarf_data_deinit(struct conv_dwarf_data *data);

/* Empty if there is no such section. */
struct conv_cursor conv_debug_sections_find(const struct conv_debug_sections *sections,
					    const char *name);
struct conv_cursor conv_dwarf_data_section(const struct conv_dwarf_data *data, const char *name);

struct conv_error *conv_image_has_dwarf(const struct conv_image *image, bool *ret);

/* A section of an ELF file as it is stored. Empty if there is none. */
struct conv_cursor conv_image_plain_section(const struct conv_image *image, const char *name);

#endif

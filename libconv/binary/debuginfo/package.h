/*
 * A .dwp file: the .dwo files of a binary in one, with an index. DWARF 5, or GNU's for DWARF 4.
 * libdw 0.188 finds no function in one.
 */
#ifndef CONV_BINARY_DEBUGINFO_PACKAGE_H
#define CONV_BINARY_DEBUGINFO_PACKAGE_H

#include "base/table.h"
#include "binary/debuginfo/files.h"

/* Zeroed, it holds no unit. */
struct conv_package {
	struct conv_dwarf_part part;
	struct conv_table row_by_id; /* rows count from 1 */
	uint16_t version;
	struct conv_cursor columns;
	struct conv_cursor offsets;
	struct conv_cursor sizes;
};

/* Leaves `part.file` for the caller to set. */
struct conv_error *conv_package_read(struct conv_package *package, const struct conv_image *file);
void conv_package_deinit(struct conv_package *package);

/* Appends the sections that the unit had in its .dwo file. The package holds the unit. */
struct conv_error *conv_package_sections(const struct conv_package *package, uint64_t id,
					 struct conv_debug_sections *sections);

#endif

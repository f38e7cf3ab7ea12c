/*
 * The file tables in the headers of .debug_line, DWARF 2 to 5. libdw gives them only after running
 * the line program, and refuses one with flow-sensitive discriminators.
 */
#ifndef CONV_BINARY_DEBUGINFO_FILE_NAMES_H
#define CONV_BINARY_DEBUGINFO_FILE_NAMES_H

#include "base/table.h"
#include "binary/image/debug_sections.h"

/* Each part is relative to the one before it, unless it is absolute. Any may be "". */
struct conv_file_name {
	const char *base;
	const char *folder;
	const char *name;
};

struct conv_file_table CONV_VECTOR_OF(struct conv_file_name);

/* The tables of one file that were read so far. Zeroed, it has none. */
struct conv_file_names {
	CONV_VECTOR(struct conv_file_table) tables;
	struct conv_table by_offset;
};

void conv_file_names_deinit(struct conv_file_names *names);

/*
 * The table at `offset`, indexed by file number and valid until the next call. A damaged one is cut
 * short. `unit_folder` is its unit's DW_AT_comp_dir, or "".
 */
struct conv_error *conv_file_table_at(struct conv_file_names *names,
				      const struct conv_dwarf_data *data, uint64_t offset,
				      const char *unit_folder, const struct conv_file_table **ret);

#endif

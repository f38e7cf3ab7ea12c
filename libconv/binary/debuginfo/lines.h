/*
 * The line table of one unit, DWARF 2 to 5. libdw's reader mixes the rows of all sequences, so it
 * cannot tell live code from what the linker discarded or folded. On ceph-osd it also took
 * 1.2 s and 310 MiB, where a reader like this one took 0.11 s and 38 MiB.
 */
#ifndef CONV_BINARY_DEBUGINFO_LINES_H
#define CONV_BINARY_DEBUGINFO_LINES_H

#include "base/cursor.h"
#include "binary/image/image.h"

struct conv_line_row {
	uint64_t link_addr;
	uint32_t line;
	uint32_t discriminator;
};

struct conv_line_sequence {
	uint64_t start;
	uint64_t end;
	size_t first_row;
	size_t row_count;
	uint32_t
		opening_line; /* of the first row, even if a later one at its address replaced it */
	uint32_t opening_file;
	bool has_prologue; /* some function's ends in it */
};

/* A zeroed table is empty. */
struct conv_line_table {
	/*
	 * Set before reading. Profiles need no files or columns, and of the rows at one address
	 * only the last.
	 */
	bool keeps_all_rows;
	CONV_VECTOR(uint32_t) files;   /* for each row, if all are kept */
	CONV_VECTOR(uint32_t) columns; /* likewise */
	CONV_VECTOR(struct conv_line_row) rows;
	CONV_VECTOR(struct conv_line_sequence) sequences; /* by end, then as read */
	size_t latest_index; /* of the row found last, in its sequence */
};

void conv_line_table_deinit(struct conv_line_table *table);

/*
 * Reads the program at `offset` of .debug_line, keeping sequences that start in the image's code.
 * After a failure the table is empty.
 */
struct conv_error *conv_line_table_read(struct conv_line_table *table,
					const struct conv_image *image, struct conv_cursor section,
					uint64_t offset);

/* The last row at or below the address and where it ends, or NULL if no sequence holds it. */
const struct conv_line_row *conv_line_table_find(struct conv_line_table *table, uint64_t link_addr,
						 uint64_t *end);

/* The rows at one address are its views, numbered from 0. Gives 0 if there is no such view. */
uint32_t conv_line_table_line_of_view(const struct conv_line_table *table, uint64_t link_addr,
				      uint64_t view);

/* The line at which the sequence that holds the address opens, or 0; and the number of its file. */
uint32_t conv_line_table_opening_file(const struct conv_line_table *table, uint64_t link_addr);
uint32_t conv_line_table_opening_line(const struct conv_line_table *table, uint64_t link_addr);

/* Whether the end of a prologue is marked in the sequence that holds the address. */
bool conv_line_table_has_prologue(const struct conv_line_table *table, uint64_t link_addr);

#endif

/*
 * Finding the subprograms of a unit that have code. They can be nested anywhere, so every entry has
 * to be stepped over. For all of ceph-osd libdw takes 2.1 s of CPU time and this 0.23 s, and
 * libdw's handles serve only one thread.
 */
#ifndef CONV_BINARY_DEBUGINFO_SCAN_H
#define CONV_BINARY_DEBUGINFO_SCAN_H

#include "binary/debuginfo/abbreviations.h"
#include "binary/debuginfo/files.h"

/* All that a scan reads. Any thread may use it. */
struct conv_entry_scan {
	const char *path;
	struct conv_cursor entries;
	uint64_t offset; /* of `entries` in .debug_info */
	struct conv_cursor abbreviations;
	struct conv_unit_encoding encoding;
};

struct conv_entry_offsets CONV_VECTOR_OF(uint64_t);

/* For the unit of `root`, which has a valid header and lies in these sections of the file at
 * `path`. */
struct conv_entry_scan conv_entry_scan_of(Dwarf_Die *root, struct conv_unit_sections sections,
					  const char *path);

/* Appends the offset in .debug_info of each subprogram that has an address or ranges. */
struct conv_error *conv_scan_subprograms(const struct conv_entry_scan *scan,
					 struct conv_entry_offsets *offsets);

#endif

/*
 * The headers that chain the units of .debug_info. libdw does not check them, and takes a unit with
 * an unknown version or size of addresses for one that it knows.
 */
#ifndef CONV_BINARY_DEBUGINFO_HEADERS_H
#define CONV_BINARY_DEBUGINFO_HEADERS_H

#include "binary/debuginfo/forms.h"

enum {
	/* Fewer bytes at the end of the section are padding. */
	CONV_SMALLEST_UNIT = 7,
};

struct conv_unit_sections {
	struct conv_cursor info;
	struct conv_cursor abbreviations;
};

/* The offsets are in .debug_info. */
struct conv_unit_header {
	uint64_t offset;
	uint64_t first_entry; /* `end` if it has none */
	uint64_t end;
	uint8_t type; /* DW_UT_compile before DWARF 5 */
	struct conv_unit_encoding encoding;
	struct conv_cursor abbreviations;
};

/* False if there is no valid header of DWARF 2 to 5. */
bool conv_unit_header_at(struct conv_unit_sections sections, uint64_t offset,
			 struct conv_unit_header *ret);

static inline bool conv_unit_may_hold_code(const struct conv_unit_header *header)
{
	return header->type != DW_UT_type && header->type != DW_UT_split_type &&
	       header->first_entry < header->end;
}

#endif

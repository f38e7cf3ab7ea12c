/* The headers that chain the units of .debug_info, and how to get past a broken link. */
#ifndef CONV_DEBUGINFO_HEADERS_H
#define CONV_DEBUGINFO_HEADERS_H

#include "debuginfo/forms.h"

enum {
	/* The type of what conv_units_mend puts in place of damage. libdw steps over it. */
	CONV_FILLER_UNIT = DW_UT_hi_user,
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

/* Overwrites what breaks the chain by fillers. `info` is where `sections.info` can be written. */
void conv_units_mend(struct conv_unit_sections sections, uint8_t *info);

#endif

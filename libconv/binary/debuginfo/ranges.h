/*
 * The address ranges of an entry, DWARF 2 to 5. libdw's reader knows nothing of a skeleton that it
 * did not find itself, and trusts the offsets in .debug_rnglists.
 */
#ifndef CONV_BINARY_DEBUGINFO_RANGES_H
#define CONV_BINARY_DEBUGINFO_RANGES_H

#include "binary/debuginfo/files.h"
#include "binary/debuginfo/forms.h"
#include "binary/debuginfo/spans.h"

struct conv_debuginfo;

/* What the range lists of one unit refer to. */
struct conv_range_tables {
	struct conv_unit_encoding encoding;
	uint64_t base_link_addr;
	struct conv_cursor addresses;
	struct conv_cursor lists;   /* from where the unit's offsets count */
	struct conv_cursor offsets; /* what DW_FORM_rnglistx indexes */
};

/* The unit's part of the binary's .debug_addr. */
struct conv_cursor conv_unit_addresses(const struct conv_dwarf_data *binary, Dwarf_Die *root);

struct conv_range_tables conv_range_tables_of(const struct conv_dwarf_data *binary, Dwarf_Die *root,
					      struct conv_unit_encoding encoding);

/* For the split unit of `skeleton`, which has these sections. */
struct conv_range_tables conv_split_range_tables(const struct conv_dwarf_data *binary,
						 Dwarf_Die *skeleton,
						 const struct conv_debug_sections *sections,
						 struct conv_unit_encoding encoding);

/* Raises the limit on the ranges that are read, by what these sections could hold. */
void conv_allow_ranges_of(struct conv_debuginfo *debuginfo,
			  const struct conv_debug_sections *sections);

/* Appends the range unless it is empty or was discarded. */
struct conv_error *conv_add_live_range(const struct conv_debuginfo *debuginfo,
				       struct conv_span range, struct conv_spans *ranges);

/*
 * Appends the ranges of `die`, except those of code that the linker discarded. It gives the highest
 * end of those that were moved below all code, or 0.
 */
struct conv_error *conv_die_ranges(struct conv_debuginfo *debuginfo,
				   const struct conv_range_tables *tables, Dwarf_Die *die,
				   size_t owner, struct conv_spans *ranges,
				   uint64_t *discarded_end);

#endif

/*
 * Split DWARF: the binary holds a skeleton of each unit, and a .dwo or .dwp file its entries. libdw
 * is shown each split unit alone, since its own search for them cannot be guided.
 */
#ifndef CONV_DEBUGINFO_SPLIT_H
#define CONV_DEBUGINFO_SPLIT_H

#include "debuginfo/files.h"
#include "debuginfo/spans.h"

struct conv_debuginfo;

struct conv_split_unit {
	struct conv_dwarf_part part; /* absent if the unit is in the package */
	struct conv_dwarf_handle handle;
	const char *path;
	Dwarf_Die root;

	Dwarf_Half version;
	uint8_t address_size;
	uint8_t offset_size;
	uint64_t base_link_addr;
	struct conv_cursor entries; /* its .debug_info */
	struct conv_cursor abbreviations;
	struct conv_cursor addresses;	/* the unit's part of the binary's .debug_addr */
	struct conv_cursor range_lists; /* from where the unit's offsets count */
	struct conv_cursor range_table; /* what DW_FORM_rnglistx indexes */
};

/* The name of the .dwo file, or NULL if the unit is no skeleton. */
const char *conv_skeleton_dwo_name(Dwarf_Die *unit);

/* What a skeleton and its split unit have in common. */
uint64_t conv_unit_dwo_id(Dwarf_Die *unit);

/* Opens the unit with the skeleton's id among `sections`. `path` must outlive it. */
struct conv_error *conv_split_unit_open(struct conv_split_unit *split,
					const struct conv_dwarf_data *binary, Dwarf_Die *skeleton,
					const struct conv_debug_sections *sections,
					const char *path);
void conv_split_unit_deinit(struct conv_split_unit *split);

/* Like conv_die_ranges, for an entry of a split unit. */
struct conv_error *conv_split_ranges(const struct conv_debuginfo *debuginfo,
				     const struct conv_split_unit *split, Dwarf_Die *die,
				     size_t owner, struct conv_spans *ranges);

/* Looks for the binary's .dwp file. It fails only for one that the user named. */
struct conv_error *conv_split_find_package(struct conv_debuginfo *debuginfo);

/* Opens the skeleton's unit from the package, or else from its .dwo file. */
struct conv_error *conv_split_find_unit(struct conv_debuginfo *debuginfo, Dwarf_Die *skeleton,
					struct conv_split_unit *split);

#endif

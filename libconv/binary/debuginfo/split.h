/*
 * Split DWARF: the binary holds a skeleton of each unit, and a .dwo or .dwp file its entries. libdw
 * is shown each split unit alone, since its own search for them cannot be guided.
 */
#ifndef CONV_BINARY_DEBUGINFO_SPLIT_H
#define CONV_BINARY_DEBUGINFO_SPLIT_H

#include "binary/debuginfo/ranges.h"

struct conv_split_unit {
	struct conv_dwarf_part part; /* absent if the unit is in the package */
	struct conv_dwarf_handle handle;
	const char *path;
	Dwarf_Die root;
	struct conv_unit_sections sections;
	struct conv_range_tables range_tables;
};

/* DWARF 5 gave new numbers to the attributes that GNU had made for DWARF 4. NULL if absent. */
Dwarf_Attribute *conv_standard_or_gnu(Dwarf_Die *die, unsigned name, unsigned gnu_name,
				      Dwarf_Attribute *result);

/* The name of the .dwo file, empty if it cannot be read, or NULL if the unit is no skeleton. */
const char *conv_skeleton_dwo_name(const struct conv_debuginfo *debuginfo, Dwarf_Die *unit);

/* What a skeleton and its split unit have in common. */
uint64_t conv_unit_dwo_id(Dwarf_Die *unit);

/* Opens the unit with the skeleton's id among `sections`. `path` must outlive it. */
struct conv_error *conv_split_unit_open(struct conv_split_unit *split,
					struct conv_debuginfo *debuginfo, Dwarf_Die *skeleton,
					const struct conv_debug_sections *sections,
					const char *path);
void conv_split_unit_deinit(struct conv_split_unit *split);

/* Looks for the binary's .dwp file. It fails only for one that the user named. */
struct conv_error *conv_split_find_package(struct conv_debuginfo *debuginfo);

/* Opens the skeleton's unit from the package, or else from its .dwo file. */
struct conv_error *conv_split_find_unit(struct conv_debuginfo *debuginfo, Dwarf_Die *skeleton,
					struct conv_split_unit *split);

#endif

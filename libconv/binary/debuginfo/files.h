/* The files that a binary's DWARF may be spread over, and libdw's handles on them. */
#ifndef CONV_BINARY_DEBUGINFO_FILES_H
#define CONV_BINARY_DEBUGINFO_FILES_H

#include <elfutils/libdw.h>

#include "binary/debuginfo/headers.h"
#include "binary/image/debug_sections.h"

/* Reasons for conv_dwarf_error_at. */
#define CONV_BAD_HEADER "no valid header of DWARF 2 to 5"
#define CONV_ENTRY_MISFITS "an entry does not fit the abbreviations"

struct conv_unit_sections conv_unit_sections_in(const struct conv_debug_sections *sections);

/* A .dwo, .dwp or dwz file. Zeroed, it is absent. */
struct conv_dwarf_part {
	struct conv_image *file;
	struct conv_dwarf_data data;
};

void conv_dwarf_part_deinit(struct conv_dwarf_part *part);

/* Serves one thread. Zeroed, it is closed. */
struct conv_dwarf_handle {
	Elf *view;
	Dwarf *dwarf;
	size_t unit_count; /* that libdw has been shown */
};

/* `path` is for messages. The handle needs closing even after a failure. */
struct conv_error *conv_dwarf_handle_open(struct conv_dwarf_handle *handle,
					  const struct conv_debug_sections *sections,
					  const char *path);
void conv_dwarf_handle_close(struct conv_dwarf_handle *handle);

/* The first entry of a unit that has one. Call it for each such unit in turn. */
struct conv_error *conv_dwarf_handle_root(struct conv_dwarf_handle *handle,
					  const struct conv_unit_header *header, Dwarf_Die *ret);

/* Has libdw read the entry's abbreviation, which is about the `count`th. False if out of memory. */
bool conv_dwarf_read_abbreviation(Dwarf_Die *die, size_t count);

/* The error for a damaged entry at an offset of .debug_info. */
CONV_MAKES_ERROR struct conv_error *conv_dwarf_error_at(const char *path, uint64_t offset,
							const char *reason);

/* Why libdw failed last. */
const char *conv_libdw_reason(void);

/* Finds the file that dwz moved shared entries to. `ret` stays zeroed if `data` refers to none. */
struct conv_error *conv_alternate_find(const struct conv_image *image,
				       const struct conv_dwarf_data *data,
				       struct conv_dwarf_part *ret);

#endif

/* The state that the files of this folder share. */
#ifndef CONV_BINARY_DEBUGINFO_INTERNAL_H
#define CONV_BINARY_DEBUGINFO_INTERNAL_H

#include "base/strings.h"
#include "binary/debuginfo/debuginfo.h"
#include "binary/debuginfo/lines.h"
#include "binary/debuginfo/package.h"
#include "binary/debuginfo/scan.h"
#include "binary/debuginfo/spans.h"
#include "binary/debuginfo/split.h"
#include "binary/image/contents.h"
#include "binary/image/lookup.h"

#include <elfutils/libdw.h>

#define CONV_NO_SCOPE SIZE_MAX
#define CONV_NO_LINES UINT64_MAX

/* Debug info takes about a second for each 256 MiB that is decompressed, or read in full. */
enum {
	CONV_MEBIBYTE = 1 << 20,
	CONV_HEAVY_MEBIBYTES = 256,
};

/* A subprogram, or a function inlined into one. */
struct conv_scope {
	Dwarf_Die die;
	size_t caller; /* CONV_NO_SCOPE for a subprogram */

	/* Most scopes are never sampled, so the rest is read on first use. */
	bool described;
	bool is_line_inferred;
	uint32_t declaration_line;
	uint32_t call_line;
	uint32_t call_discriminator;
	bool has_linkage_name;
	const char *name;      /* NULL if it has none */
	const char *full_name; /* with the suffix of a coroutine's part */
};

struct conv_dwarf_unit {
	Dwarf_Die die;
	struct conv_range_tables range_tables;
	uint64_t discarded_end; /* functions that the linker discarded may claim addresses below */
	struct conv_split_unit *split; /* NULL unless `die` is a skeleton that has been read */
	struct conv_error *split_failure;

	bool is_lost; /* to damage; it then answers for no address */

	bool scanned;
	struct conv_entry_offsets subprogram_offsets; /* freed once they are scopes */

	bool scopes_read;
	struct conv_producer producer;
	bool is_bare; /* its subprograms have neither declaration lines nor linkage names */
	CONV_VECTOR(struct conv_scope) scopes; /* all subprograms, then the inlinees read so far */
	struct conv_spans scope_ranges;	       /* of the subprograms; freed once mapped */
	struct conv_function_ranges function_ranges; /* by start, one for each */
	size_t function_guess;			     /* where searches of them try first */

	bool mapped;
	struct conv_spans subprogram_map;
	size_t subprogram_guess;
	CONV_VECTOR(struct conv_spans) inlinee_maps; /* for each subprogram; empty until needed */

	bool lines_read;
	struct conv_line_table lines;
	struct conv_line_table all_rows; /* read only for what `lines` leaves out */
};

struct conv_debuginfo {
	const struct conv_image *image;
	struct conv_debuginfo_options options;
	struct conv_dwarf_data data;
	struct conv_dwarf_handle handle;
	struct conv_dwarf_part alternate;
	struct conv_dwarf_handle alternate_handle;
	struct conv_package package;
	struct conv_lookup package_lookup;
	struct conv_cursor line_section;
	bool warned_of_split_unit;
	bool warned_of_names;
	bool leaves_out_bare_code;
	bool all_units_read;
	bool unnamed_code_read;
	bool lacked_memory;		 /* to load an entry */
	struct conv_table highest_codes; /* of the abbreviations that libdw has read, by its unit */
	size_t lost_unit_count;
	uint64_t ranges_read;
	uint64_t ranges_allowed;

	/* Several units describe one address when the linker has merged copies of a function. */
	CONV_VECTOR(struct conv_dwarf_unit) units;
	struct conv_spans unit_ranges;	  /* by start */
	struct conv_spans function_units; /* the unit that says whose range an address is in */
	struct conv_spans frame_units;	  /* the unit that gives an address its inline stack */

	struct conv_strings names;
	struct conv_functions functions;			 /* numbered like `names` */
	CONV_VECTOR(struct conv_function_range *) symbol_ranges; /* those asked about so far */
	struct conv_table symbol_range_by_start;
	struct conv_arena arena;
};

/* Finds or adds it. NULL if out of memory. */
struct conv_function *conv_function_named(struct conv_debuginfo *debuginfo, const char *name,
					  size_t length);

/* The length of a symbol without the suffixes of parts and clones. A unique suffix stays. */
size_t conv_symbol_function_length(const char *symbol);

/* Leaves `ret` alone if no function's symbol covers the address. */
struct conv_error *conv_symbol_range_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					const struct conv_function_range **ret);

enum conv_testimony {
	CONV_SYMBOLS_SILENT,
	CONV_SYMBOLS_CONFIRM,	 /* one has just the range's start and size */
	CONV_SYMBOLS_CONTRADICT, /* none does, and the range overlaps a function's */
};

enum conv_testimony conv_symbols_on(const struct conv_image *image, struct conv_span range);

bool conv_has_symbol_at(const struct conv_image *image, uint64_t link_addr, const char *name);

/* Adds every function that has only a symbol. */
struct conv_error *conv_add_symbol_functions(struct conv_debuginfo *debuginfo);

/* The error for a damaged entry. Without a reason, it gives that of libdw's last failure. */
CONV_MAKES_ERROR struct conv_error *conv_dwarf_error(const struct conv_debuginfo *debuginfo,
						     Dwarf_Die *die, const char *reason);

/* If the error is damage, gives the unit up with a warning. Passes on any other. */
struct conv_error *conv_unit_contain(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit,
				     struct conv_error *error);

/* The same for a unit that is not listed. */
struct conv_error *conv_report_lost_unit(struct conv_debuginfo *debuginfo, Dwarf_Die *root,
					 struct conv_error *cause);

/* Takes back what lost units gave to functions, which would otherwise pass for never sampled. */
void conv_forget_lost_ranges(struct conv_debuginfo *debuginfo);

/*
 * Call it before libdw first looks at an entry. It loads the entry's bytes, and makes sure of the
 * memory that libdw may take for it. False if there is none.
 */
bool conv_entry_load(struct conv_debuginfo *debuginfo, Dwarf_Die *die);

/* The attribute's string, loaded. NULL if there is no attribute, or it cannot be read. */
const char *conv_attribute_text(const struct conv_debuginfo *debuginfo, Dwarf_Attribute *attribute);

/* Fails if something could not be loaded, and has therefore seemed absent or damaged. */
struct conv_error *conv_debuginfo_status(const struct conv_debuginfo *debuginfo);

/* An attribute of the entry or of its abstract origin or specification, or NULL. */
Dwarf_Attribute *conv_die_inherited(struct conv_debuginfo *debuginfo, const Dwarf_Die *die,
				    unsigned name, Dwarf_Attribute *result);

/* Who made the unit. A skeleton must have been opened. */
struct conv_producer conv_unit_producer(const struct conv_debuginfo *debuginfo,
					struct conv_dwarf_unit *unit);

/* Judges a unit by its subprograms, which must have been described. */
bool conv_unit_is_bare(struct conv_dwarf_unit *unit);

/* Whether the scope, or one that it lies in, was inlined from a unit with bare line tables. */
struct conv_error *conv_scope_is_from_bare_unit(struct conv_debuginfo *debuginfo,
						struct conv_dwarf_unit *unit, size_t scope,
						bool *ret);

/* Lists the units and the addresses that each covers. */
struct conv_error *conv_units_index(struct conv_debuginfo *debuginfo);

void conv_unit_deinit(struct conv_dwarf_unit *unit);

/* Scans every unit that has code, on several threads. */
struct conv_error *conv_units_prepare_all(struct conv_debuginfo *debuginfo);

/* Where its entries are. A skeleton must have been opened. */
struct conv_entry_scan conv_unit_scan(const struct conv_debuginfo *debuginfo,
				      struct conv_dwarf_unit *unit);

/* Where its line program is in .debug_line, or CONV_NO_LINES. */
struct conv_error *conv_unit_line_offset(const struct conv_debuginfo *debuginfo,
					 struct conv_dwarf_unit *unit, uint64_t *ret);

/* Threads may call these two for different units. After one success they do nothing. */
struct conv_error *conv_unit_find_subprograms(const struct conv_debuginfo *debuginfo,
					      struct conv_dwarf_unit *unit,
					      const struct conv_entry_scan *scan);
struct conv_error *conv_unit_read_lines_at(const struct conv_debuginfo *debuginfo,
					   struct conv_dwarf_unit *unit, uint64_t offset);

/* Appends the live ranges of one of the unit's scopes. */
struct conv_error *conv_scope_ranges(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit,
				     size_t scope, struct conv_spans *ranges);

/* A span from the address, owned by the innermost scope or CONV_NO_SCOPE. It may add scopes. */
struct conv_error *conv_unit_scope_at(struct conv_debuginfo *debuginfo,
				      struct conv_dwarf_unit *unit, uint64_t link_addr,
				      struct conv_span *ret);

/* For code from gcc. Leaves the line 0 if nothing tells. */
struct conv_error *conv_scope_infer_declaration_line(struct conv_debuginfo *debuginfo,
						     struct conv_dwarf_unit *unit, size_t scope);

/* Takes their ranges from those freshly read subprograms that the linker discarded. */
struct conv_error *conv_unit_drop_discarded(struct conv_debuginfo *debuginfo,
					    struct conv_dwarf_unit *unit);

/* Of freshly read subprograms that claim the same code, leaves one. */
struct conv_error *conv_unit_settle_folded(struct conv_debuginfo *debuginfo,
					   struct conv_dwarf_unit *unit);

/* Reads its scopes, and fails if its .dwo file is missing, unless the user allows that. */
struct conv_error *conv_unit_require(struct conv_debuginfo *debuginfo,
				     struct conv_dwarf_unit *unit);

/* Warns once for each handle. */
void conv_unit_warn_if_missing(struct conv_debuginfo *debuginfo,
			       const struct conv_dwarf_unit *unit);

/* These do their work once, and nothing on later calls. The unit may be lost afterwards. */
struct conv_error *conv_unit_read_all_rows(struct conv_debuginfo *debuginfo,
					   struct conv_dwarf_unit *unit);
struct conv_error *conv_unit_read_lines(struct conv_debuginfo *debuginfo,
					struct conv_dwarf_unit *unit);
struct conv_error *conv_unit_read_scopes(struct conv_debuginfo *debuginfo,
					 struct conv_dwarf_unit *unit);
struct conv_error *conv_unit_map(struct conv_debuginfo *debuginfo, struct conv_dwarf_unit *unit);
struct conv_error *conv_scope_describe(struct conv_debuginfo *debuginfo, struct conv_scope *scope);

#endif

/*
 * A unit's abbreviations, reduced to what it takes to step over its entries: a run of attributes of
 * fixed size is one step. That is what makes scan.h nine times as fast as libdw.
 */
#ifndef CONV_BINARY_DEBUGINFO_ABBREVIATIONS_H
#define CONV_BINARY_DEBUGINFO_ABBREVIATIONS_H

#include "base/table.h"
#include "binary/debuginfo/forms.h"

/* An attribute whose size varies, after a run of those whose size does not. */
struct conv_varying_form {
	uint64_t bytes_before;
	uint64_t form;
};

struct conv_abbreviation {
	size_t first_varying;
	size_t varying_count;
	uint64_t bytes_after;
	bool is_subprogram_with_code;
};

/* Zeroed, it is empty. */
struct conv_abbreviations {
	CONV_VECTOR(struct conv_abbreviation) all;
	CONV_VECTOR(struct conv_varying_form) varying;
	size_t in_order;	  /* how many at the start have the codes 1, 2, 3 and so on */
	struct conv_table others; /* by code, the index plus one */
	struct conv_cursor unread;
	struct conv_unit_encoding encoding;
	bool has_offset_addresses; /* in a form of LLVM's that libdw cannot step over */
	bool out_of_memory;
};

void conv_abbreviations_deinit(struct conv_abbreviations *table);

/* Reads on in `unread` only as far as the code, since units may share one long table. */
const struct conv_abbreviation *conv_abbreviations_search(struct conv_abbreviations *table,
							  uint64_t code);

/* NULL if there is no such code, or no memory. It lives until the next call. */
static inline const struct conv_abbreviation *
conv_abbreviations_find(struct conv_abbreviations *table, uint64_t code)
{
	return code - 1 < table->in_order ? &table->all.items[code - 1]
					  : conv_abbreviations_search(table, code);
}

#endif

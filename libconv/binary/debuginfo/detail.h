/* How much the debug info says about an address, apart from its inline stack. */
#ifndef CONV_BINARY_DEBUGINFO_DETAIL_H
#define CONV_BINARY_DEBUGINFO_DETAIL_H

#include "base/table.h"
#include "binary/debuginfo/debuginfo.h"

enum conv_detail {
	CONV_DETAIL_ENOUGH,
	CONV_DETAIL_LINES_ONLY, /* no declaration lines, no linkage names, and few functions */
	CONV_DETAIL_NO_DISCRIMINATORS, /* from clang, which will look for them */
	CONV_DETAIL_GCC_MINIMAL,       /* g++ -g1: implicit members have no declaration line */
	CONV_DETAIL_COUNT,
};

/*
 * Puts code with bare line tables in no function and gives it no frames, whose offsets would be
 * wrong. Call it before asking about any address.
 */
void conv_debuginfo_leave_out_bare_code(struct conv_debuginfo *debuginfo);
bool conv_debuginfo_leaves_out_bare_code(const struct conv_debuginfo *debuginfo);

/*
 * Judges the unit that covers the address; with none, there is nothing to find fault with.
 * `verdicts` remembers the units judged so far. It starts empty, and the caller owns it.
 */
struct conv_error *conv_debuginfo_detail_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					    struct conv_table *verdicts, enum conv_detail *ret);

/* By the compiler's mark among the symbols, or else by the lines that have been read so far. */
bool conv_debuginfo_is_flow_sensitive(const struct conv_debuginfo *debuginfo);

/* The compiler of the unit that covers the address, once that has been judged. */
enum conv_producer_kind conv_debuginfo_compiler_at(const struct conv_debuginfo *debuginfo,
						   uint64_t link_addr);

/* The same as it names itself, or "". */
struct conv_error *conv_debuginfo_producer_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					      const char **ret);

/* Where the line-table row after the one that holds the address starts, or UINT64_MAX. */
struct conv_error *conv_debuginfo_next_row(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					   uint64_t *ret);

#endif

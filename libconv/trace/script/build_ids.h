/*
 * Text that is made for llvm-profgen may have no mappings, and write a library's addresses as
 * "BUILDID:0xLINK_ADDR". Each such library is given 4 GiB of its own, at a place that follows from
 * its build id, so that threads can read an address without asking each other.
 */
#ifndef CONV_TRACE_SCRIPT_BUILD_IDS_H
#define CONV_TRACE_SCRIPT_BUILD_IDS_H

#include "base/table.h"
#include "input/lines.h"
#include "trace/event.h"

/* Zeroed at first. */
struct conv_script_build_ids {
	CONV_VECTOR(struct conv_build_id) all;
	struct conv_table index_by_place; /* plus one */
	size_t mappings_given;		  /* in this pass */
};

void conv_script_build_ids_deinit(struct conv_script_build_ids *ids);

/* Reads "BUILDID:0xLINK_ADDR". */
bool conv_script_qualified_address(struct conv_scan *scan, uint64_t *runtime_addr);

/* Where the word with that "0x" starts, if a build id comes before it; otherwise `prefix`. */
const char *conv_script_qualifier_start(struct conv_scan line, const char *prefix);

/* Lists the build ids of a stream that is at its start. It stops at a record. */
struct conv_error *conv_script_build_ids_find(struct conv_script_build_ids *ids,
					      struct conv_stream *stream);

/* Gives their mappings one by one, then that of all other addresses. False after the last. */
bool conv_script_build_ids_next(struct conv_script_build_ids *ids, struct conv_event *event);

#endif

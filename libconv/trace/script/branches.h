/* The `brstack` column: entries such as 0x401136/0x401150/P/-/-/3/COND/-. */
#ifndef CONV_TRACE_SCRIPT_BRANCHES_H
#define CONV_TRACE_SCRIPT_BRANCHES_H

#include "base/vector.h"
#include "input/lines.h"
#include "trace/event.h"

struct conv_script_branches CONV_VECTOR_OF(struct conv_branch);

/* Where the first entry begins, or the end of the line. */
const char *conv_script_branches_find(struct conv_scan line);

/* Whether `text` holds the flags of an entry, as what is left of a `brstacksym` column does. */
bool conv_script_has_branch_flags(struct conv_scan text);

/* Appends the entries of the current line from `start` on. */
struct conv_error *conv_script_branches_read(const struct conv_lines *lines, const char *start,
					     struct conv_script_branches *branches);

#endif

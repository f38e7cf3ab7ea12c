/* The `brstack` column: entries such as 0x401136/0x401150/P/-/-/3/COND/-. */
#ifndef CONV_TRACE_SCRIPT_BRANCHES_H
#define CONV_TRACE_SCRIPT_BRANCHES_H

#include "input/lines.h"
#include "trace/event.h"

/* Where the first entry begins, or the end of the line. */
const char *conv_script_branches_find(struct conv_scan line);

/* Whether `text` holds the flags of an entry, as what is left of a `brstacksym` column does. */
bool conv_script_has_branch_flags(struct conv_scan text);

/* Appends the entry that starts `text`, and consumes it. Other columns are consumed whole. */
struct conv_error *conv_script_branch_read(const struct conv_lines *lines, struct conv_scan *text,
					   struct conv_branches *branches);

/* Appends all the entries that follow those in `branches`. `text` is the end of the current line.
 */
struct conv_error *conv_script_branches_read(const struct conv_lines *lines, struct conv_scan text,
					     struct conv_branches *branches);

#endif

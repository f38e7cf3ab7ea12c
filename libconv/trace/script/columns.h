/*
 * The columns that come before a branch stack or a record. perf prints any choice of them, in
 * this order and with no heading, so they are told apart by their shapes and widths:
 *
 *     comm  pid/tid  [cpu]  misc  tod  time:  period  event:  addr ...  ip  sym  (dso)
 */
#ifndef CONV_TRACE_SCRIPT_COLUMNS_H
#define CONV_TRACE_SCRIPT_COLUMNS_H

#include "input/scan.h"

enum conv_script_ids {
	CONV_SCRIPT_NO_ID,
	CONV_SCRIPT_LONE_ID, /* in `tid`; perf prints a lone pid the same way */
	CONV_SCRIPT_BOTH_IDS,
};

/* What is absent is 0 or empty. */
struct conv_script_columns {
	struct conv_scan comm;
	enum conv_script_ids ids;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	bool has_time;
	uint64_t time_ns;
	uint64_t period;
	struct conv_scan event;
	bool has_ip;
	uint64_t runtime_addr;
	/* Laid out as no other text is likely to be. */
	bool is_evident;
};

/* What comes after the columns. */
enum conv_script_sequel {
	CONV_SCRIPT_NOTHING,
	CONV_SCRIPT_BRANCHES,
	CONV_SCRIPT_NO_IP, /* a call chain or a record, which take the place of `ip` */
};

/* Whether `text`, which begins at the start of its line, has come as far as an address. */
bool conv_script_columns_have_address(struct conv_scan text, const char *name_end);

/*
 * `text` begins at the start of its line, and is all name up to `name_end`. False if it is no
 * choice of columns.
 */
bool conv_script_columns_read(struct conv_scan text, const char *name_end,
			      enum conv_script_sequel sequel, struct conv_script_columns *columns);

#endif

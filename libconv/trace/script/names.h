/*
 * A process may call itself anything of up to 15 bytes: "#1", "0x1/0x2" or "PERF_RECORD_X". perf
 * prints the name first and unquoted, so what marks a kind of line is sought only after it.
 */
#ifndef CONV_TRACE_SCRIPT_NAMES_H
#define CONV_TRACE_SCRIPT_NAMES_H

#include "input/lines.h"

/* Where the current line's name ends. Its start, if it has none or one that cannot mislead. */
const char *conv_script_name_end(const struct conv_lines *lines);

/* perf writes "#"; scripts written by hand for llvm-profgen use ";" and "//". */
bool conv_script_starts_as_comment(struct conv_scan text);

#endif

/* The lines that follow a sample's own: its call chain, and what the `srcline` column adds. */
#ifndef CONV_TRACE_SCRIPT_FRAMES_H
#define CONV_TRACE_SCRIPT_FRAMES_H

#include "input/scan.h"

/* The bytes of text from which the form of call chains is told. */
enum {
	CONV_SCRIPT_LOOK_AHEAD = 64 << 10
};

/* Hex digits, which other tools than perf may put after "0x" or "BUILDID:0x". */
bool conv_script_is_address(struct conv_scan word, uint64_t *printed);

/* Reads "ADDRESS SYMBOL (PATH)". The path is empty if absent. */
bool conv_script_frame_read(struct conv_scan line, uint64_t *printed, struct conv_scan *path);

/* Whether a frame or source line is that of an inlined call, whose address comes again. */
bool conv_script_is_inlined(struct conv_scan line);

bool conv_script_is_source_line(struct conv_scan line);

bool conv_script_is_lone_address(struct conv_scan line);

/* Whether `text` begins with lone addresses that lead to a line of nothing but branches. */
bool conv_script_starts_with_call_chain(struct conv_scan text);

/* The digits of the shortest unindented address that follows another in `text`, or 0 for none. */
size_t conv_script_shortest_bare_frame(struct conv_scan text);

#endif

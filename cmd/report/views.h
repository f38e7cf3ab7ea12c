/* The forms of a report. Each appends to a buffer. */
#ifndef CMD_REPORT_VIEWS_H
#define CMD_REPORT_VIEWS_H

#include "analysis/findings.h"

/* Lines of source on either side of one that the profile knows, in text and JSON. */
enum {
	LISTING_CONTEXT = 3
};

struct conv_error *format_text(struct conv_findings *findings, struct conv_buffer *text);
struct conv_error *format_json(struct conv_findings *findings, struct conv_buffer *text);
struct conv_error *format_page(struct conv_findings *findings, struct conv_buffer *page);

#endif

/* The forms of a report. Each appends to a buffer. */
#ifndef CMD_REPORT_VIEWS_H
#define CMD_REPORT_VIEWS_H

#include "report/findings.h"

/* Lines of source on either side of one that the profile knows, in text and JSON. */
enum {
	LISTING_CONTEXT = 3
};

struct conv_error *format_text(struct findings *findings, struct conv_buffer *text);
struct conv_error *format_json(struct findings *findings, struct conv_buffer *text);
struct conv_error *format_page(struct findings *findings, struct conv_buffer *page);

#endif

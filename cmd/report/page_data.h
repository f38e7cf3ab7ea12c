/* What the page's scripts draw from. types.js describes it; it is no interface for others. */
#ifndef CMD_REPORT_PAGE_DATA_H
#define CMD_REPORT_PAGE_DATA_H

#include "analysis/findings.h"

/* Appends JSON. */
struct conv_error *write_page_data(struct conv_findings *findings, struct conv_buffer *text);

#endif

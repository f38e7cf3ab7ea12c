/* The parts of the JSON report that the page shares. Each gives NULL if out of memory. */
#ifndef CMD_REPORT_JSON_H
#define CMD_REPORT_JSON_H

#include "analysis/findings.h"
#include "common/json.h"

/* All of the report but "functions" and "listings". */
json_t *tables_as_json(struct conv_findings *findings);

/* Appends the value in ASCII, and frees it. `flags` are jansson's. */
struct conv_error *json_write(json_t *value, size_t flags, struct conv_buffer *text);

#endif

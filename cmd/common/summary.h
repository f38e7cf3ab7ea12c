/* The account of a conversion, on standard error. */
#ifndef CMD_SUMMARY_H
#define CMD_SUMMARY_H

#include "common/json.h"
#include "emit/emit.h"

/* Prints nothing if the summary was not filled. */
void print_summary(const struct conv_emit_summary *summary);

/* An object with a count for each reason. NULL if out of memory. */
json_t *dropped_as_json(const struct conv_emit_summary *summary);

#endif

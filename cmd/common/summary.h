/* The account of a conversion, on standard error. */
#ifndef CMD_SUMMARY_H
#define CMD_SUMMARY_H

#include "common/json.h"
#include "selection/account.h"

/* These three listen to a session. */
void print_summary(void *unused, const struct conv_emit_summary *summary, bool is_alone);
void print_total(void *unused, const struct conv_emit_summary *summary, size_t binary_count);
void print_skipped(void *unused, double percent, const char *reason);

/* An object with a count for each reason. NULL if out of memory. */
json_t *dropped_as_json(const struct conv_emit_summary *summary);

#endif

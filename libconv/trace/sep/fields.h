/* The list of what each sample of a SEP trace holds. */
#ifndef CONV_TRACE_SEP_FIELDS_H
#define CONV_TRACE_SEP_FIELDS_H

#include "trace/sep/container.h"

/* Refuses samples that do not begin as expected, and names in one warning what else they hold. */
struct conv_error *conv_sep_fields_check(struct conv_sep_file *file);

#endif

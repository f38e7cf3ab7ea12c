/* Some profiles hold hashes in place of names. */
#ifndef CONV_ANALYSIS_REPORT_NAMES_H
#define CONV_ANALYSIS_REPORT_NAMES_H

#include "base/buffer.h"

/* Replaces the contents of `hashed` by what such a profile calls the name, and gives that text. */
const char *conv_hash_name(const char *name, size_t length, struct conv_buffer *hashed);

#endif

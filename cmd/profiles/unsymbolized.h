/* Ends a production with llvm-profgen's unsymbolized profile instead of a real one. */
#ifndef CMD_PROFILES_UNSYMBOLIZED_H
#define CMD_PROFILES_UNSYMBOLIZED_H

#include "profiles/production.h"

/* The production has one binary and one output. */
struct conv_error *write_unsymbolized(struct production *production,
				      const struct conv_count_set *counts, bool uses_offsets);

#endif

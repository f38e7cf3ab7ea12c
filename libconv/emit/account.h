/* Works out where every sample went. */
#ifndef CONV_EMIT_ACCOUNT_H
#define CONV_EMIT_ACCOUNT_H

#include "emit/emit.h"

/* The part of a count set that goes into one profile. */
struct conv_selection {
	const struct conv_count_set *set;
	const enum conv_match *matches; /* one per module of the set */
	uint32_t event;
};

struct conv_error *conv_account(const struct conv_selection *selection,
				struct conv_emit_summary *summary);

#endif

/* The event and the kind of evidence for several binaries, whichever of them is converted first. */
#ifndef CONV_EMIT_SHARED_CHOICE_H
#define CONV_EMIT_SHARED_CHOICE_H

#include "emit/claims.h"

struct conv_shared_choice {
	CONV_VECTOR(const char *) events;
	enum conv_evidence evidence;
};

void conv_shared_choice_deinit(struct conv_shared_choice *choice);

/* Fills a zeroed choice, as if the claimed modules, or else all modules, were one binary. */
struct conv_error *conv_choose_for_all(const struct conv_claims *claims, bool takes_all_modules,
				       const struct conv_select_options *options,
				       struct conv_shared_choice *choice);

/* Binds the options to the choice, which must outlive them. */
void conv_follow_choice(const struct conv_shared_choice *choice,
			struct conv_select_options *options);

/* Whether a binary that the choice passes over has enough samples for a choice of its own. */
bool conv_deserves_own_choice(struct conv_sample_counts samples);

#endif

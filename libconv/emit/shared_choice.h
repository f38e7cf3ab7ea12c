/* The event and the kind of evidence for several binaries, whichever of them is converted first. */
#ifndef CONV_EMIT_SHARED_CHOICE_H
#define CONV_EMIT_SHARED_CHOICE_H

#include "emit/claims.h"

struct conv_shared_choice {
	CONV_VECTOR(const char *) events;
	bool *uses_event; /* one per event of the set */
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

/* Whether the binary was recorded in another way than the others, and is better converted alone. */
struct conv_error *conv_differs_from_choice(const struct conv_shared_choice *choice,
					    struct conv_claims *claims,
					    const struct conv_image *image,
					    struct conv_select_options options, bool *ret);

#endif

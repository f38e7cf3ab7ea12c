/* Calling contexts, the top-level names of a flat context-sensitive profile: "[main:3 @ foo]". */
#ifndef CONV_PROFILE_CONTEXT_H
#define CONV_PROFILE_CONTEXT_H

#include "base/buffer.h"
#include "profile/profile.h"

struct conv_context_frame {
	const char *name; /* not terminated */
	size_t name_length;
	struct conv_location call_site; /* zero in the leaf */
};

/*
 * Steps through a context from the outermost frame to the leaf. `*rest` starts as the context, and
 * is NULL once the leaf was given. A plain name is a context of one frame.
 */
bool conv_context_next(const char **rest, struct conv_context_frame *frame);

/* The function that a context's counts belong to. */
struct conv_context_frame conv_context_leaf(const char *context);

/* LLVM's order: frame by frame, so that a context comes right before those that it leads to. */
int conv_compare_contexts(const char *left, const char *right);

/* Appends the text of a context of at least one frame. */
void conv_context_format(struct conv_buffer *text, const struct conv_context_frame *frames,
			 size_t count);

/* Adds every context to its leaf function, in an empty profile that has no contexts then. */
struct conv_error *conv_profile_without_contexts(const struct conv_profile *profile,
						 struct conv_profile *merged);

#endif

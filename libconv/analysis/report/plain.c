#include "analysis/report/plain.h"

#include "profile/context.h"

/* Gives what the node's total lost. */
static uint64_t discount_copies(struct conv_profile_node *node)
{
	uint64_t copied = 0;
	conv_vector_for_each(each, &node->inlinees) {
		struct conv_profile_node *inlinee = *each;
		bool is_copied = inlinee->attributes & CONV_COPIED_INTO_BASE;
		conv_accumulate(&copied, is_copied ? inlinee->total : discount_copies(inlinee));
	}
	copied = CONV_MIN(copied, node->total);
	node->total -= copied;
	return copied;
}

struct conv_error *conv_profile_make_plain(struct conv_profile *profile)
{
	if (profile->context_sensitive) {
		CONV_CLEANUP(conv_profile_deinit) struct conv_profile flat = *profile;
		*profile = (struct conv_profile){ 0 };
		CONV_TRY(conv_profile_without_contexts(&flat, profile));
	}
	conv_vector_for_each(function, &profile->functions)
		discount_copies(*function);
	return NULL;
}

#include "profile/context/finish.h"

#include "profile/context/cold.h"
#include "profile/context/preinline.h"
#include "profile/context/shapes.h"

/* The pre-inliner scales by the hottest tenth of all counts, which is steadier than the largest. */
enum {
	CUTOFF_HOTTEST = 100000
};

bool conv_contexts_need_sizes(const struct conv_context_options *options)
{
	return conv_chosen(options->pre_inlines, true) && conv_chosen(options->measures_code, true);
}

static struct conv_error *summarize(const struct conv_context_tree *tree,
				    struct conv_profile_summary *summary)
{
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile merged = { 0 };
	CONV_TRY(conv_shape_merged(tree, &merged));
	return conv_profile_summarize(&merged, summary);
}

struct conv_error *conv_finish_contexts(struct conv_context_tree *tree,
					const struct conv_context_ending *ending)
{
	const struct conv_context_options *options = ending->options;
	struct conv_profile *profile = tree->profile;
	struct conv_profile_summary summary;
	CONV_TRY(summarize(tree, &summary));

	profile->pre_inlined = conv_chosen(options->pre_inlines, true);
	if (profile->pre_inlined) {
		struct conv_threshold hottest = { 0 };
		struct conv_preinline_input input = {
			.options = options,
			.sizes = conv_contexts_need_sizes(options) ? ending->sizes : NULL,
			.cold_count =
				conv_threshold_count(ending->cold, CONV_CUTOFF_COLD, &summary),
			.hottest_count = conv_threshold_count(hottest, CUTOFF_HOTTEST, &summary),
		};
		CONV_TRY(conv_preinline(tree, &input));
	}

	struct conv_cold_plan plan = {
		.hot_count = conv_threshold_count(options->hot, CONV_CUTOFF_HOT, &summary),
		.merges = conv_chosen(options->merges_cold, !profile->pre_inlined),
		.depth = conv_setting_or(options->cold_depth, 1),
		.trims = ending->trims_cold,
		.spares_inlined = profile->pre_inlined,
	};
	if (plan.merges || plan.trims)
		CONV_TRY(conv_settle_cold_contexts(tree, &plan));
	/*
	 * clang reaches a nested callee only by inlining it, and takes a call that it cannot inline
	 * for cold. Flat contexts it adds up for whatever it does not inline, with or without LTO.
	 */
	return conv_chosen(options->nests, false) ? conv_shape_nested(tree, profile)
						  : conv_shape_flat(tree, profile);
}

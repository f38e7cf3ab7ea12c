#include "session/combined.h"

#include "profile/merge.h"
#include "profile/summary.h"

void conv_combined_profile_deinit(struct conv_combined_profile *combined)
{
	conv_profile_deinit(&combined->profile);
	conv_profile_deinit(&combined->estimate);
	free(combined->estimate_name);
}

struct conv_error *conv_combined_profile_add(struct conv_combined_profile *combined,
					     const struct conv_profile *profile,
					     const struct conv_emit_summary *summary,
					     const char *name)
{
	if (summary->evidence != CONV_FROM_ADDRESSES) {
		conv_accumulate(&combined->samples, summary->kept);
		return conv_profile_merge(&combined->profile, profile, name);
	}
	if (!combined->estimate_name)
		combined->estimate_name = strdup(name);
	if (!combined->estimate_name)
		return conv_error_no_memory();
	conv_accumulate(&combined->estimate_samples, summary->kept);
	return conv_profile_merge(&combined->estimate, profile, name);
}

static struct conv_error *weigh_sample(const struct conv_profile *profile, uint64_t samples,
				       double *ret)
{
	struct conv_profile_summary summary;
	CONV_TRY(conv_profile_summarize(profile, &summary));
	*ret = (double)summary.sum / (double)samples;
	return NULL;
}

/*
 * What is hot follows from all the counts of a file, and an estimate's are far larger than those
 * of branches. So a sample is made to weigh the same in both.
 */
struct conv_error *conv_combined_profile_finish(struct conv_combined_profile *combined)
{
	if (combined->estimate_samples == 0)
		return NULL;
	if (combined->samples > 0) {
		double counted;
		double estimated;
		CONV_TRY(weigh_sample(&combined->profile, combined->samples, &counted));
		CONV_TRY(weigh_sample(&combined->estimate, combined->estimate_samples, &estimated));
		if (estimated > 0)
			conv_profile_scale(&combined->estimate, counted / estimated);
	}
	return conv_profile_merge(&combined->profile, &combined->estimate, combined->estimate_name);
}

#include "emit/diagnose.h"

/* With fewer counts than this, a share of misfits proves nothing. */
enum {
	COUNTS_TO_JUDGE_FIT = 100
};

/* Hardware records only the starts of instructions, so misfits reveal a different build. */
static struct conv_error *check_fit(const char *binary, const struct conv_build_report *report,
				    bool is_trusted, const struct conv_log *log)
{
	uint64_t counted = conv_saturating_add(report->ranges, report->hits);
	uint64_t misfits =
		conv_saturating_add(report->ranges_off_instruction, report->hits_off_instruction);
	double share = conv_percent(misfits, counted);
	if (counted < COUNTS_TO_JUDGE_FIT || share < 5)
		return NULL;
	bool is_refused = !is_trusted && share > 50;
	struct conv_error *error = conv_error_create(
		CONV_WRONG_BUILD,
		"%s: %.1f%% of the sampled addresses do not fit its instructions, so it looks like a "
		"different build; give the binary that was run%s",
		binary, share, is_refused ? ", or override with --ignore-build-id" : "");
	if (is_refused)
		return error;
	conv_warn_error(log, error);
	return NULL;
}

static struct conv_error *empty_profile(const char *binary, const struct conv_build_report *report)
{
	if (report->ranges_without_debug_info > 0 || report->hits_without_debug_info > 0)
		return conv_error_create(
			CONV_NO_DEBUG_INFO,
			"%s: none of the sampled code has debug info; compile it with "
			"-g -fdebug-info-for-profiling and record again",
			binary);
	return conv_error_create(CONV_NO_SAMPLES,
				 "%s: its samples cover no function; record for longer, and check "
				 "that this is the binary that was run",
				 binary);
}

struct conv_error *conv_diagnose(const char *binary, enum conv_identity identity,
				 const struct conv_profile *profile,
				 const struct conv_build_report *report, const struct conv_log *log)
{
	CONV_TRY(check_fit(binary, report, identity != CONV_IDENTITY_GUESSED, log));
	return profile->functions.count == 0 ? empty_profile(binary, report) : NULL;
}

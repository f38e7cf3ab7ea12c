#include "emit/diagnose.h"

/* Shares, in percent. */
enum {
	NOTABLE = 5,
	MOST = 50,
	/* Interrupts alone make a few ranges cross a jump. */
	TOO_MANY_CROSSINGS = 20,
};

/* Fewer misfits than this may be stray records. */
enum {
	MISFITS_TO_JUDGE = 4
};

struct diagnosis {
	const char *binary;
	enum conv_identity identity;
	const struct conv_build_report *report;
	const struct conv_log *log;
};

static uint64_t count_misfits(const struct conv_build_report *report)
{
	uint64_t misfits = report->ranges_off_instruction;
	conv_accumulate(&misfits, report->ranges_outside_code);
	conv_accumulate(&misfits, report->hits_off_instruction);
	conv_accumulate(&misfits, report->hits_inside_instruction);
	return misfits;
}

/* Hardware records only the starts of instructions, so misfits reveal a different build. */
static struct conv_error *check_fit(const struct diagnosis *diagnosis)
{
	const struct conv_build_report *report = diagnosis->report;
	uint64_t misfits = count_misfits(report);
	double share = conv_percent(
		misfits, conv_saturating_add(report->ranges, report->hits - report->hits_in_stubs));
	bool are_many = misfits >= MISFITS_TO_JUDGE;
	if (share < NOTABLE || (!are_many && share <= MOST))
		return NULL;
	if (diagnosis->identity == CONV_IDENTITY_PROVEN) {
		conv_warn(
			diagnosis->log, CONV_LOST_DATA,
			"%s: %.1f%% of the sampled addresses do not fit its instructions, though "
			"its build id matches; check for code that is patched after linking or as "
			"it runs, and for a build id that is fixed by hand",
			diagnosis->binary, share);
		return NULL;
	}
	bool is_refused = diagnosis->identity == CONV_IDENTITY_GUESSED && are_many && share > MOST;
	struct conv_error *error = conv_error_create(
		CONV_WRONG_BUILD,
		"%s: %.1f%% of the sampled addresses do not fit its instructions, so it looks like a "
		"different build; give the binary that was run%s",
		diagnosis->binary, share, is_refused ? ", or override with --ignore-build-id" : "");
	if (is_refused)
		return error;
	conv_warn_error(diagnosis->log, error);
	return NULL;
}

/* Where all instructions have one length, this is the only sign of a different build. */
static void check_crossings(const struct diagnosis *diagnosis)
{
	const struct conv_build_report *report = diagnosis->report;
	double share = conv_percent(report->ranges_across_jump, report->ranges);
	if (share < TOO_MANY_CROSSINGS || report->ranges_across_jump < MISFITS_TO_JUDGE)
		return;
	conv_warn(diagnosis->log, CONV_LOST_DATA,
		  "%s: %.1f%% of the ranges cross a call, return or jump and are left out; record "
		  "every kind of branch (`perf record -b`)%s",
		  diagnosis->binary, share,
		  diagnosis->identity == CONV_IDENTITY_PROVEN
			  ? ""
			  : ", and check that this is the binary that was run");
}

/* The share of the counts in code that has any debug info. */
static double share_with(const struct conv_survey *survey, enum conv_detail detail)
{
	uint64_t described = 0;
	for (size_t i = 0; i < CONV_DETAIL_COUNT; i++)
		conv_accumulate(&described, survey->by_detail[i]);
	return conv_percent(survey->by_detail[detail], described);
}

static struct conv_error *check_detail(const struct diagnosis *diagnosis)
{
	double share = share_with(&diagnosis->report->survey, CONV_DETAIL_LINES_ONLY);
	if (share >= 1) {
		struct conv_error *error = conv_error_create(
			CONV_THIN_DEBUG_INFO,
			"%s: %.1f%% of the counts are in code with bare line tables, which do not say "
			"where functions begin, so clang would apply them to the wrong lines; add "
			"-fdebug-info-for-profiling to -gline-tables-only and record again",
			diagnosis->binary, share);
		if (share > MOST)
			return error;
		conv_warn_error(diagnosis->log, error);
	}
	share = share_with(&diagnosis->report->survey, CONV_DETAIL_NO_DISCRIMINATORS);
	if (share >= NOTABLE)
		conv_warn(diagnosis->log, CONV_THIN_DEBUG_INFO,
			  "%s: %.1f%% of the counts are in code without discriminators, so clang "
			  "cannot tell apart the blocks and calls of one line; compile with "
			  "-fdebug-info-for-profiling, and DWARF 4 or later",
			  diagnosis->binary, share);
	share = share_with(&diagnosis->report->survey, CONV_DETAIL_GCC_MINIMAL);
	if (share >= NOTABLE)
		conv_warn(diagnosis->log, CONV_THIN_DEBUG_INFO,
			  "%s: %.1f%% of the counts are in C++ compiled with -g1, where implicit "
			  "constructors and destructors get the wrong lines; compile with -g",
			  diagnosis->binary, share);
	return NULL;
}

static struct conv_error *empty_profile(const struct diagnosis *diagnosis)
{
	if (diagnosis->report->used_probes)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s: its samples pass no pseudo probe; compile the sampled code with "
			"-fpseudo-probe-for-profiling too, or give --use-dwarf-correlation",
			diagnosis->binary);
	if (diagnosis->report->survey.without_debug_info > 0)
		return conv_error_create(
			CONV_NO_DEBUG_INFO,
			"%s: none of the sampled code has debug info; compile it with "
			"-g -fdebug-info-for-profiling and record again",
			diagnosis->binary);
	return conv_error_create(CONV_NO_SAMPLES,
				 "%s: its samples cover no function; record for longer%s",
				 diagnosis->binary,
				 diagnosis->identity == CONV_IDENTITY_PROVEN
					 ? ""
					 : ", and check that this is the binary that was run");
}

struct conv_error *conv_diagnose(const char *binary, enum conv_identity identity,
				 const struct conv_profile *profile,
				 const struct conv_build_report *report, const struct conv_log *log)
{
	struct diagnosis diagnosis = { binary, identity, report, log };
	CONV_TRY(check_fit(&diagnosis));
	check_crossings(&diagnosis);
	if (!report->used_probes)
		CONV_TRY(check_detail(&diagnosis));
	return profile->functions.count == 0 ? empty_profile(&diagnosis) : NULL;
}

struct conv_error *conv_diagnose_fit(const char *binary, enum conv_identity identity,
				     const struct conv_build_report *report,
				     const struct conv_log *log)
{
	struct diagnosis diagnosis = { binary, identity, report, log };
	CONV_TRY(check_fit(&diagnosis));
	check_crossings(&diagnosis);
	return NULL;
}

#include "output/diagnose.h"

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

/* Stacks of two or more branches have at most two for each range. */
enum {
	BRANCHES_PER_RANGE_MAX = 100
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

/* The shares of misfits, in percent, from which a binary is not the code that ran. */
struct tolerance {
	double recurring;
	double scattered;
};

static struct tolerance tolerance_for(const struct diagnosis *diagnosis)
{
	if (diagnosis->report->code_is_patched)
		return (struct tolerance){ MOST, MOST };
	/* With the right build id, the likely cause is a few instructions that were patched. */
	if (diagnosis->identity == CONV_IDENTITY_PROVEN)
		return (struct tolerance){ 10, 20 };
	return (struct tolerance){ 0.5, 10 };
}

/* Ends in a warning if the user insists. */
static struct conv_error *refuse(const struct diagnosis *diagnosis, struct conv_error *error)
{
	if (diagnosis->identity != CONV_IDENTITY_FORCED)
		return error;
	conv_warn_error(diagnosis->log, error);
	return NULL;
}

static const char *override_for(const struct diagnosis *diagnosis)
{
	return diagnosis->identity == CONV_IDENTITY_FORCED ? ""
							   : ", or override with {ignore_build_id}";
}

/* Hardware records only the starts of instructions, and only branches that they can take. */
static struct conv_error *check_fit(const struct diagnosis *diagnosis)
{
	const struct conv_build_report *report = diagnosis->report;
	uint64_t addresses =
		conv_saturating_add(report->ranges, report->hits - report->hits_in_stubs);
	uint64_t misfits = count_misfits(report);
	double scattered = conv_percent(misfits, addresses);
	double recurring = CONV_MAX(conv_percent(report->recurring.misplaced, addresses),
				    conv_percent(report->recurring.impossible, report->branches));
	double share = CONV_MAX(scattered, recurring);
	bool are_many = CONV_MAX(misfits, report->recurring.impossible) >= MISFITS_TO_JUDGE;
	struct tolerance tolerance = tolerance_for(diagnosis);
	bool is_too_much =
		are_many && (recurring >= tolerance.recurring || scattered >= tolerance.scattered);
	if (!is_too_much && (share < NOTABLE || (!are_many && share <= MOST) ||
			     (report->code_is_patched && scattered < NOTABLE)))
		return NULL;

	struct conv_error *error =
		diagnosis->identity == CONV_IDENTITY_PROVEN
			? conv_error_create(
				  is_too_much ? CONV_WRONG_BUILD : CONV_LOST_DATA,
				  "%s: %.1f%% of the sampled addresses do not fit its instructions, though "
				  "its build id matches; check for code that is patched after linking or as "
				  "it runs, and for a build id that is fixed by hand%-s",
				  diagnosis->binary, share,
				  is_too_much ? override_for(diagnosis) : "")
			: conv_error_create(
				  CONV_WRONG_BUILD,
				  "%s: %.1f%% of the sampled addresses do not fit its instructions, so it "
				  "looks like a different build; give the binary that was run%-s",
				  diagnosis->binary, share,
				  is_too_much ? override_for(diagnosis) : "");
	if (is_too_much)
		return refuse(diagnosis, error);
	conv_warn_error(diagnosis->log, error);
	return NULL;
}

/* Where some branches are missing, the ranges that happen to be straight are not true either. */
static struct conv_error *check_crossings(const struct diagnosis *diagnosis)
{
	const struct conv_build_report *report = diagnosis->report;
	uint64_t broken = conv_saturating_add(report->ranges_across_jump, report->ranges_backward);
	double share = conv_percent(broken, report->ranges);
	if (share < TOO_MANY_CROSSINGS || broken < MISFITS_TO_JUDGE)
		return NULL;
	uint64_t recurring =
		conv_saturating_add(report->recurring.crossing, report->ranges_backward);
	bool is_too_much = recurring >= MISFITS_TO_JUDGE &&
			   conv_percent(recurring, report->ranges) >=
				   (report->code_is_patched ? MOST : TOO_MANY_CROSSINGS);
	struct conv_error *error = conv_error_create(
		CONV_LOST_DATA,
		"%s: %.1f%% of the ranges cross a call, return or jump, or run backwards, so the stacks "
		"lack some branches; record every kind of branch (`perf record -b`)%s%-s",
		diagnosis->binary, share,
		diagnosis->identity == CONV_IDENTITY_PROVEN
			? ""
			: ", and check that this is the binary that was run",
		is_too_much ? override_for(diagnosis) : "");
	if (is_too_much)
		return refuse(diagnosis, error);
	conv_warn_error(diagnosis->log, error);
	return NULL;
}

/* Branches alone give calls and entries, and every other line would look as if it never ran. */
static struct conv_error *check_ranges(const struct diagnosis *diagnosis)
{
	const struct conv_build_report *report = diagnosis->report;
	if (conv_saturating_multiply(report->ranges, BRANCHES_PER_RANGE_MAX) >= report->branches)
		return NULL;
	return conv_error_create(
		CONV_NO_SAMPLES,
		"%s: its branch stacks are too short to count lines, as it takes two branches to show "
		"what ran between them; record with `perf record -b`, and print both `ip` and all of "
		"`brstack` in script text",
		diagnosis->binary);
}

/* The share of the counts in code that has any debug info. */
static double share_with(const struct conv_coverage *coverage, enum conv_detail detail)
{
	uint64_t described = 0;
	for (size_t i = 0; i < CONV_DETAIL_COUNT; i++)
		conv_accumulate(&described, coverage->by_detail[i]);
	return conv_percent(coverage->by_detail[detail], described);
}

static const char *remedy_for_bare_lines(enum conv_producer_kind compiler)
{
	if (compiler == CONV_PRODUCER_RUSTC)
		return "replace line-tables-only by -Cdebuginfo=1 (in Cargo's profile: debug = "
		       "\"limited\")";
	if (compiler == CONV_PRODUCER_CLANG_FOR_WINDOWS)
		return "add -fdebug-info-for-profiling (clang-cl: /clang:-fdebug-info-for-profiling)";
	return "add -fdebug-info-for-profiling to -gline-tables-only";
}

static struct conv_error *check_detail(const struct diagnosis *diagnosis)
{
	const enum conv_producer_kind *compilers = diagnosis->report->coverage.compilers;
	double share = share_with(&diagnosis->report->coverage, CONV_DETAIL_LINES_ONLY);
	if (share >= 1) {
		struct conv_error *error = conv_error_create(
			CONV_THIN_DEBUG_INFO,
			"%s: %.1f%% of the counts are in code with bare line tables, which do not say "
			"where functions begin, so %s; %s and record again",
			diagnosis->binary, share,
			share > MOST ? "the compiler could not place them" : "they are left out",
			remedy_for_bare_lines(compilers[CONV_DETAIL_LINES_ONLY]));
		if (share > MOST)
			return error;
		conv_warn_error(diagnosis->log, error);
	}
	share = share_with(&diagnosis->report->coverage, CONV_DETAIL_NO_DISCRIMINATORS);
	if (share >= NOTABLE)
		conv_warn(diagnosis->log, CONV_THIN_DEBUG_INFO,
			  "%s: %.1f%% of the counts are in code without discriminators, so clang "
			  "cannot tell apart the blocks and calls of one line; compile with "
			  "-fdebug-info-for-profiling%s, and DWARF 4 or later",
			  diagnosis->binary, share,
			  compilers[CONV_DETAIL_NO_DISCRIMINATORS] ==
					  CONV_PRODUCER_CLANG_FOR_WINDOWS
				  ? " (clang-cl: /clang:-fdebug-info-for-profiling)"
				  : "");
	share = share_with(&diagnosis->report->coverage, CONV_DETAIL_GCC_MINIMAL);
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
			"-fpseudo-probe-for-profiling too, or give {use_dwarf_correlation}",
			diagnosis->binary);
	if (diagnosis->report->coverage.without_debug_info > 0)
		return conv_error_create(
			CONV_NO_DEBUG_INFO,
			"%s: none of the sampled code has debug info; compile it with %s and record again",
			diagnosis->binary,
			conv_debug_flags_of(diagnosis->report->coverage.likely_compiler));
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
	CONV_TRY(check_crossings(&diagnosis));
	CONV_TRY(check_ranges(&diagnosis));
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
	return check_crossings(&diagnosis);
}

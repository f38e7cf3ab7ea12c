#include "emit/call_stacks.h"

#include "binary/disassembler.h"

/* More than this is another run, and code that only it reached would be left without counts. */
#define MISSING_PERCENT_MAX 2.0

static void drop(struct conv_emit_summary *summary, enum conv_drop_reason reason, uint64_t samples)
{
	samples = CONV_MIN(samples, summary->kept);
	summary->kept -= samples;
	summary->dropped[reason] = samples;
}

static bool was_unwound_with_other_build(const struct conv_counts *counts,
					 const struct conv_image *image)
{
	uint32_t used = counts->contexts.code_id;
	uint32_t own = conv_image_code_id(image);
	return used != CONV_CODE_UNKNOWN && own != CONV_CODE_UNKNOWN && used != own;
}

struct conv_error *conv_choose_call_stacks(const struct conv_counts *counts,
					   const struct conv_image *image,
					   const struct conv_select_options *options,
					   struct conv_emit_summary *summary, bool *ret)
{
	uint64_t with_stacks = conv_counts_call_stacks(counts);
	*ret = false;
	if (options->ignores_call_stacks || summary->evidence != CONV_FROM_BRANCHES ||
	    with_stacks == 0)
		return NULL;
	uint64_t without = summary->kept - CONV_MIN(summary->kept, with_stacks);
	if (conv_percent(without, summary->kept) > MISSING_PERCENT_MAX) {
		conv_warn(
			options->log, CONV_WEAK_PROFILE,
			"%s: only %.1f%% of its samples have a call stack, so the profile has no "
			"calling contexts; record every run with -g, or give --ignore-stack-samples",
			summary->binary, conv_percent(with_stacks, summary->kept));
		return NULL;
	}
	if (was_unwound_with_other_build(counts, image) && !options->match.ignore_build_id)
		return conv_error_create(
			CONV_WRONG_BUILD,
			"%s: its call stacks were unwound with a different build, which was found at "
			"the recorded path; count again with --binary, or give --ignore-stack-samples",
			summary->binary);
	drop(summary, CONV_DROPPED_NO_CALL_STACK, without);
	*ret = true;
	return NULL;
}

struct conv_error *conv_account_for_unwinding(struct conv_emit_summary *summary)
{
	drop(summary, CONV_DROPPED_IN_PROLOGUE, summary->build.call_stacks_unreliable);
	if (summary->kept > 0)
		return NULL;
	return conv_error_create(CONV_NO_SAMPLES,
				 "%s: no sample has a reliable call stack; record for longer, or "
				 "give --ignore-stack-samples",
				 summary->binary);
}

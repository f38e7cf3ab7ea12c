#include "profile/build/contexts.h"

#include "count/unwind.h"
#include "counts/recursion.h"
#include "profile/build/probe_coverage.h"
#include "profile/context/finish.h"

static void job_deinit(struct conv_context_job *job)
{
	conv_context_listing_deinit(&job->listing);
	conv_function_set_deinit(&job->sampled);
	conv_probes_deinit(&job->probes);
	conv_context_tree_deinit(&job->tree);
	conv_context_sizes_deinit(&job->sizes);
}

static struct conv_error *unwind_kept_samples(struct conv_context_job *job,
					      const struct conv_stacks *stacks,
					      struct conv_contexts *contexts)
{
	struct conv_disassembler disassembler = { PTHREAD_MUTEX_INITIALIZER, job->code };
	CONV_CLEANUP(conv_unwinder_deinit) struct conv_unwinder unwinder = {
		.disassembler = &disassembler,
		.results = contexts,
	};
	conv_begin_phase(job->options->progress, "unwinding", conv_image_path(job->code->image),
			 stacks->all.count);
	conv_vector_for_each(sample, &stacks->all) {
		CONV_TRY(conv_unwind(&unwinder, sample));
		conv_advance(job->options->progress, 1);
		CONV_TRY(conv_check_cancelled(job->options->progress));
	}
	return conv_unwinder_flush(&unwinder);
}

static struct conv_error *list_contexts(struct conv_context_job *job,
					const struct conv_counts *counts,
					struct conv_build_report *report)
{
	const struct conv_contexts *contexts = &counts->contexts;
	CONV_CLEANUP(conv_contexts_deinit) struct conv_contexts sum = { 0 };
	if (counts->stacks.all.count > 0) {
		CONV_TRY(unwind_kept_samples(job, &counts->stacks, &sum));
		if (!conv_contexts_merge(&sum, contexts, 1))
			return conv_error_no_memory();
		contexts = &sum;
	}
	report->call_stacks_unreliable = contexts->samples_unreliable;
	if (contexts->is_folded && job->options->contexts.longest_recursion.is_given)
		conv_warn(
			job->options->log, CONV_LIMIT,
			"%s: has more than %d recursive contexts, so all recursion was compressed "
			"while counting, and {compress_recursion} cannot keep it; record for less time",
			conv_image_path(job->code->image), CONV_RECURSIVE_CONTEXTS_MAX);
	return conv_contexts_list(contexts, &job->listing) ? NULL : conv_error_no_memory();
}

void conv_limit_calls(const struct conv_context_job *job, struct conv_context_walk *walk)
{
	const struct conv_context_options *options = &job->options->contexts;
	if (!job->listing.contexts.is_folded)
		walk->depth =
			conv_fold_recursion(walk->calls, walk->depth,
					    conv_setting_or(options->longest_recursion, SIZE_MAX));
	size_t kept = CONV_MIN(walk->depth, conv_setting_or(options->depth, SIZE_MAX));
	kept = CONV_MIN(kept, conv_setting_or(options->call_depth, SIZE_MAX));
	memmove(walk->calls, walk->calls + walk->depth - kept, kept * sizeof(*walk->calls));
	walk->depth = kept;
}

static struct conv_error *find_sampled_functions(struct conv_context_job *job)
{
	CONV_CLEANUP(conv_context_walk_deinit) struct conv_context_walk walk = {
		.code = job->code, .listing = &job->listing
	};
	for (;;) {
		bool found;
		CONV_TRY(conv_context_walk_next(&walk, &found));
		if (!found)
			return conv_debuginfo_complete(job->debuginfo, &job->sampled.members);
		CONV_TRY(conv_function_set_add_flow(&job->sampled, job->debuginfo, &walk.flow));
		if (!job->tree.profile->probe_based)
			continue;
		conv_limit_calls(job, &walk);
		for (size_t i = 0; i < walk.depth; i++)
			CONV_TRY(conv_function_set_add_at(&job->sampled, job->debuginfo,
							  conv_context_walk_call(&walk, i)));
	}
}

struct conv_error *conv_build_contexts(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				       const struct conv_counts *counts,
				       const struct conv_runs *runs,
				       const struct conv_build_options *options,
				       struct conv_profile *profile,
				       struct conv_build_report *report)
{
	CONV_CLEANUP(job_deinit) struct conv_context_job job = {
		.code = code,
		.debuginfo = debuginfo,
		.options = options,
		.tree.profile = profile,
		.sizes.reversed.profile = profile,
	};
	const char *path = conv_image_path(code->image);
	CONV_TRY(list_contexts(&job, counts, report));
	conv_begin_phase(options->progress, "counting contexts", path, 0);
	CONV_TRY(find_sampled_functions(&job));
	if (profile->probe_based) {
		CONV_TRY(conv_probes_read(code->image, &job.sampled.members, options->log,
					  &job.probes));
		profile->flow_sensitive |= job.probes.have_discriminators;
		CONV_TRY(conv_check_probe_coverage(code->image, debuginfo, &job.sampled,
						   &job.probes, runs, options->log,
						   &report->percent_without_probes));
		CONV_TRY(conv_count_context_probes(&job));
	} else {
		CONV_TRY(conv_count_context_lines(&job));
	}
	report->contexts = job.tree.samples.count;
	conv_note_size(options->progress, report->contexts, "calling contexts");

	conv_begin_phase(options->progress, "choosing contexts", path, 0);
	if (conv_contexts_need_sizes(&options->contexts))
		CONV_TRY(conv_measure_contexts(&job));
	struct conv_context_ending ending = { &options->contexts, &job.sizes, options->cold,
					      options->trims_cold };
	CONV_TRY(conv_finish_contexts(&job.tree, &ending));
	report->contexts_are_nested = !profile->context_sensitive;
	return NULL;
}

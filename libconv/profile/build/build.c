#include "profile/build/build.h"

#include "profile/build/contexts.h"
#include "profile/build/coverage.h"
#include "profile/build/estimate.h"
#include "profile/build/gcc.h"
#include "profile/build/hits.h"
#include "profile/build/lines.h"
#include "profile/build/probe_coverage.h"
#include "profile/build/probes.h"
#include "profile/build/thunks.h"
#include "profile/context.h"

/* Every file has initializers of these names, so their merged counts would fit none of them. */
static bool is_ambiguous_initializer(const char *context)
{
	const char *name = conv_context_leaf(context).name;
	return conv_starts_with(name, "__cxx_global_var_init") ||
	       conv_starts_with(name, "__tls_init");
}

/* The debug info says where to start decoding, so it is read first. */
static struct conv_error *read_sampled_units(struct conv_code_map *code,
					     const struct conv_table *counted)
{
	if (!code->debuginfo)
		return NULL;
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	CONV_AUTO_VECTOR CONV_VECTOR(uint64_t) link_addrs = { 0 };
	if (!conv_table_list(counted, &entries))
		return conv_error_no_memory();
	conv_vector_for_each(entry, &entries) {
		uint64_t link_addr;
		if (conv_code_map_link_addr(code, conv_pair_second(entry->key), &link_addr) &&
		    !conv_vector_push(&link_addrs, link_addr))
			return conv_error_no_memory();
	}
	return conv_debuginfo_read_ahead(code->debuginfo, link_addrs.items, link_addrs.count);
}

static struct conv_error *prepare_units(struct conv_debuginfo *debuginfo,
					const struct conv_runs *runs)
{
	CONV_AUTO_VECTOR CONV_VECTOR(uint64_t) starts = { 0 };
	conv_vector_for_each(run, runs) {
		if (!conv_vector_push(&starts, run->start))
			return conv_error_no_memory();
	}
	return conv_debuginfo_prepare(debuginfo, starts.items, starts.count);
}

static struct conv_error *find_functions(struct conv_code_map *code,
					 struct conv_debuginfo *debuginfo,
					 const struct conv_runs *runs,
					 const struct conv_progress *progress,
					 struct conv_coverage *coverage)
{
	conv_note_size(progress, code->pieces.count, "pieces of code");
	conv_note_size(progress, runs->count, "stretches of sampled code");
	CONV_TRY(conv_check_cancelled(progress));
	if (debuginfo) {
		CONV_TRY(prepare_units(debuginfo, runs));
		conv_begin_phase(progress, "finding functions", conv_image_path(code->image), 0);
	}
	return conv_measure_coverage(code, debuginfo, runs, coverage);
}

static struct conv_error *find_flow(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				    const struct conv_counts *counts,
				    const struct conv_build_options *options,
				    struct conv_flow *flow, struct conv_build_report *report)
{
	enum conv_evidence evidence = options->evidence;
	CONV_TRY(read_sampled_units(code, evidence == CONV_FROM_BRANCHES ? &counts->ranges
									 : &counts->hits));
	CONV_TRY(conv_check_cancelled(options->progress));
	conv_begin_phase(options->progress, "decoding the code", conv_image_path(code->image), 0);
	if (evidence == CONV_FROM_BRANCHES) {
		CONV_TRY(conv_flow_from_counts(code, counts, flow, report));
		CONV_TRY(conv_bypass_thunks(code, debuginfo, counts, flow));
		return find_functions(code, debuginfo, &flow->runs, options->progress,
				      &report->coverage);
	}

	CONV_AUTO_VECTOR struct conv_runs placed = { 0 };
	struct conv_runs *hits = evidence == CONV_FROM_LEADING_IP ? &flow->runs : &placed;
	CONV_TRY(conv_place_hits(code, counts, evidence, hits, report));
	CONV_TRY(find_functions(code, debuginfo, hits, options->progress, &report->coverage));
	if (evidence == CONV_FROM_LEADING_IP || !debuginfo)
		return NULL;
	return conv_estimate_flow(code, debuginfo, hits, options->mean_period, flow, NULL);
}

static struct conv_error *tune(struct conv_profile *profile,
			       const struct conv_build_options *options)
{
	if (options->recounts_totals) {
		conv_vector_for_each(function, &profile->functions)
			conv_node_recount_total(*function);
	}
	return options->trims_cold ? conv_profile_trim(profile, options->cold) : NULL;
}

static struct conv_error *build_from_lines(struct conv_code_map *code,
					   struct conv_debuginfo *debuginfo,
					   const struct conv_counts *counts, struct conv_flow *flow,
					   const struct conv_build_options *options,
					   struct conv_profile *profile)
{
	if (options->is_for_gcc) {
		CONV_TRY(conv_build_for_gcc(code, debuginfo, counts, flow, options, profile));
		return tune(profile, options);
	}
	CONV_AUTO_VECTOR struct conv_calls calls = { 0 };
	CONV_TRY(conv_find_calls(code->image, debuginfo, flow, &calls));
	CONV_TRY(conv_add_zero_runs(debuginfo, options->zero_all_functions, &flow->runs));
	CONV_TRY(conv_runs_flatten(&flow->runs));
	CONV_TRY(conv_count_lines(code, debuginfo, &flow->runs, &calls, options, profile));
	return tune(profile, options);
}

static struct conv_error *
build_from_probes(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
		  struct conv_flow *flow, const struct conv_build_options *options,
		  struct conv_profile *profile, struct conv_build_report *report)
{
	conv_begin_phase(options->progress, "counting probes", conv_image_path(code->image), 0);
	CONV_CLEANUP(conv_function_set_deinit) struct conv_function_set sampled = { 0 };
	CONV_CLEANUP(conv_probes_deinit) struct conv_probes probes = { 0 };
	CONV_TRY(conv_function_set_add_flow(&sampled, debuginfo, flow));
	CONV_TRY(conv_debuginfo_complete(debuginfo, &sampled.members));
	CONV_TRY(conv_probes_read(code->image, &sampled.members, options->log, &probes));
	CONV_TRY(conv_check_probe_coverage(code->image, debuginfo, &sampled, &probes, &flow->runs,
					   options->log, &report->percent_without_probes));
	CONV_TRY(conv_add_zero_runs(debuginfo, options->zero_all_functions, &flow->runs));
	CONV_TRY(conv_runs_flatten(&flow->runs));
	CONV_TRY(conv_count_probes(code, debuginfo, &probes, flow, profile));
	return tune(profile, options);
}

/* A count of mispredictions belongs to one instruction, which only lines can name. */
bool conv_build_uses_probes(const struct conv_image *image,
			    const struct conv_build_options *options)
{
	return !options->ignores_probes && options->evidence != CONV_FROM_LEADING_IP &&
	       conv_image_has_probes(image);
}

struct conv_error *
conv_build_profile(const struct conv_image *image, struct conv_debuginfo *debuginfo,
		   const struct conv_counts *counts, const struct conv_build_options *options,
		   struct conv_profile *profile, struct conv_build_report *report)
{
	*report = (struct conv_build_report){ 0 };
	CONV_CLEANUP(conv_code_map_deinit) struct conv_code_map code = {
		.thread_count = options->thread_count
	};
	CONV_CLEANUP(conv_flow_deinit) struct conv_flow flow = { 0 };
	if (debuginfo && !conv_build_uses_probes(image, options))
		conv_debuginfo_leave_out_bare_code(debuginfo);
	CONV_TRY(conv_code_map_init(&code, image, debuginfo, counts));
	CONV_TRY(find_flow(&code, debuginfo, counts, options, &flow, report));
	if (!debuginfo)
		return NULL;

	CONV_TRY(conv_check_cancelled(options->progress));
	if (!options->is_for_gcc)
		profile->flow_sensitive = options->assumes_flow_sensitive ||
					  conv_debuginfo_is_flow_sensitive(debuginfo);
	profile->probe_based = conv_build_uses_probes(image, options);
	report->used_probes = profile->probe_based;
	if (options->uses_call_stacks)
		CONV_TRY(conv_build_contexts(&code, debuginfo, counts, &flow.runs, options, profile,
					     report));
	else if (profile->probe_based)
		CONV_TRY(build_from_probes(&code, debuginfo, &flow, options, profile, report));
	else
		CONV_TRY(build_from_lines(&code, debuginfo, counts, &flow, options, profile));
	if (options->trims_cold && profile->functions.count == 0)
		return conv_error_create(CONV_NO_SAMPLES,
					 "%s: every function is below the cold count, and would be "
					 "trimmed; leave out {trim_cold_profile}, or lower "
					 "{profile_summary_cold_count}",
					 conv_image_path(image));
	conv_profile_remove_named(profile, is_ambiguous_initializer);
	return options->symbol_list ? conv_list_functions(debuginfo, &profile->symbol_list) : NULL;
}

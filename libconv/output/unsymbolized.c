/* Writes what llvm-profgen --skip-symbolization does. */
#include <inttypes.h>
#include <stdio.h>

#include "count/text/origin.h"
#include "output/format.h"

enum {
	/* llvm-profgen's link address for all code outside the binary. */
	EXTERNAL_LINK_ADDR = 1,
};

static int compare_runs(const void *left, const void *right)
{
	const struct conv_run *a = left;
	const struct conv_run *b = right;
	return a->start != b->start ? CONV_COMPARE(a->start, b->start)
				    : CONV_COMPARE(a->end, b->end);
}

static int compare_branches(const void *left, const void *right)
{
	const struct conv_flow_branch *a = left;
	const struct conv_flow_branch *b = right;
	return a->source != b->source ? CONV_COMPARE(a->source, b->source)
				      : CONV_COMPARE(a->target, b->target);
}

/* Branches to one target from the PLT and from other modules become one. */
static void join_external_sources(struct conv_flow *flow)
{
	conv_vector_for_each(branch, &flow->branches) {
		if (branch->external)
			branch->source = EXTERNAL_LINK_ADDR;
	}
	conv_vector_sort(&flow->branches, compare_branches);
	struct conv_flow_branch *kept = flow->branches.items;
	size_t count = 0;
	conv_vector_for_each(branch, &flow->branches) {
		if (count > 0 && compare_branches(&kept[count - 1], branch) == 0)
			conv_accumulate(&kept[count - 1].count, branch->count);
		else
			kept[count++] = *branch;
	}
	flow->branches.count = count;
}

struct conv_error *conv_write_unsymbolized(struct conv_binary_flow *binary,
					   const struct conv_format_options *options,
					   struct conv_format_file *files)
{
	if (!binary->options->select.ignores_call_stacks &&
	    conv_counts_call_stacks(binary->counts) > 0)
		conv_warn(binary->options->select.log, CONV_UNSUPPORTED,
			  "%s: an unsymbolized profile is written without calling contexts; use "
			  "`hwpgo count` to keep them, or give {ignore_stack_samples}",
			  conv_image_path(binary->image));
	bool uses_offsets = conv_chosen(options->uses_offsets, true);
	uint64_t origin = conv_unsymbolized_origin(binary->image, uses_offsets);
	if (uses_offsets && options->starts_at_first_segment)
		CONV_TRY(conv_first_segment_origin(binary->image, &origin));

	struct conv_flow *flow = &binary->flow;
	struct conv_buffer *text = &files->bytes;
	conv_vector_sort(&flow->runs, compare_runs);
	conv_buffer_format(text, "%zu\n", flow->runs.count);
	conv_vector_for_each(run, &flow->runs)
		conv_buffer_format(text, "%" PRIx64 "-%" PRIx64 ":%" PRIu64 "\n",
				   run->start - origin, run->end - 1 - origin, run->count);

	join_external_sources(flow);
	conv_buffer_format(text, "%zu\n", flow->branches.count);
	conv_vector_for_each(branch, &flow->branches)
		conv_buffer_format(text, "%" PRIx64 "->%" PRIx64 ":%" PRIu64 "\n",
				   branch->source - origin, branch->target - origin, branch->count);
	(void)snprintf(files->contents, sizeof(files->contents),
		       "distinct:  %zu ranges and %zu branches,", flow->runs.count,
		       flow->branches.count);
	return conv_buffer_status(text);
}

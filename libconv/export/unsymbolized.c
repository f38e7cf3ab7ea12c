/* Writes what llvm-profgen --skip-symbolization does. */
#include <inttypes.h>

#include "build/flow.h"
#include "export/text_counts.h"

enum {
	/* llvm-profgen's link address for all code outside the binary. */
	EXTERNAL_LINK_ADDR = 1,
	/* It takes pages to have this size on every machine. */
	PAGE_BYTES = 4096,
};

uint64_t conv_unsymbolized_origin(const struct conv_image *image, bool uses_offsets)
{
	if (!uses_offsets)
		return 0;
	const struct conv_code_segment *first = conv_image_code_segments(image)->items;
	if (conv_image_kind(image) == CONV_IMAGE_WINDOWS)
		return first->link_addr - first->file_offset;
	return first->link_addr - first->link_addr % PAGE_BYTES;
}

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

struct conv_error *conv_unsymbolized_write(struct conv_flow *flow, uint64_t origin,
					   struct conv_buffer *text)
{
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
	return conv_buffer_status(text);
}

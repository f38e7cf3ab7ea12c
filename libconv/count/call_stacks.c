#include "count/call_stacks.h"

struct projection {
	const struct conv_view *view;
	const struct conv_module *module;
	/* The latest mapping of the module, and the latest of anything else. */
	struct conv_region inside;
	struct conv_region outside;
};

static bool region_holds(const struct conv_region *region, uint64_t runtime_addr)
{
	return runtime_addr - region->start < region->end - region->start;
}

static inline uint32_t project(struct projection *projection, uint64_t runtime_addr)
{
	if (!region_holds(&projection->inside, runtime_addr)) {
		if (region_holds(&projection->outside, runtime_addr))
			return CONV_OFFSET_EXTERNAL;
		struct conv_region region = conv_view_find(projection->view, runtime_addr);
		if (conv_region_counted(&region) != projection->module) {
			projection->outside = region;
			return CONV_OFFSET_EXTERNAL;
		}
		projection->inside = region;
	}
	uint64_t offset = runtime_addr - projection->inside.displacement;
	return (uint32_t)CONV_MIN(offset, CONV_OFFSET_EXTERNAL);
}

bool conv_sample_has_call_stack(const struct conv_sample *sample)
{
	for (size_t i = 0; i < sample->call_chain_length; i++) {
		if (sample->call_chain[i] < CONV_CALL_CHAIN_MARKERS)
			return true;
	}
	return false;
}

static uint32_t project_frames(struct projection *projection, const struct conv_sample *sample,
			       uint32_t *frames)
{
	uint32_t count = 0;
	for (size_t i = 0; i < sample->call_chain_length && count < CONV_STACK_FRAMES_MAX; i++) {
		if (sample->call_chain[i] >= CONV_CALL_CHAIN_MARKERS)
			continue;
		frames[count] = project(projection, sample->call_chain[i]);
		bool stays_outside = count > 0 && frames[count] == CONV_OFFSET_EXTERNAL &&
				     frames[count - 1] == CONV_OFFSET_EXTERNAL;
		count += !stays_outside;
	}
	return count;
}

static uint32_t project_branches(struct projection *projection, const struct conv_sample *sample,
				 uint32_t *ends)
{
	size_t count = 0;
	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct conv_branch *branch = &sample->branches[i];
		if (!conv_branch_was_taken(branch))
			continue;
		uint32_t source = project(projection, branch->from);
		uint32_t target = project(projection, branch->to);
		ends[2 * count] = source;
		ends[2 * count + 1] = target;
		count += source != CONV_OFFSET_EXTERNAL || target != CONV_OFFSET_EXTERNAL;
	}
	return (uint32_t)count;
}

bool conv_project_sample(const struct conv_sample *sample, const struct conv_view *view,
			 const struct conv_module *module, struct conv_stack_scratch *scratch,
			 struct conv_stack_sample *ret)
{
	if (!conv_vector_reserve(scratch, CONV_STACK_FRAMES_MAX + 2 * sample->branch_count))
		return false;
	struct projection projection = { .view = view, .module = module };
	*ret = (struct conv_stack_sample){ .offsets = scratch->items, .samples = sample->repeat };
	ret->frame_count = project_frames(&projection, sample, scratch->items);
	ret->branch_count =
		project_branches(&projection, sample, scratch->items + ret->frame_count);
	return true;
}

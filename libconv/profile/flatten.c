#include "profile/flatten.h"

#include "profile/context.h"
#include "profile/merge.h"
#include "profile/trim.h"

struct flattener {
	struct conv_profile *flat;
	CONV_VECTOR(struct conv_context_frame) frames;
	struct conv_buffer name;
};

static void flattener_deinit(struct flattener *flattener)
{
	conv_vector_deinit(&flattener->frames);
	conv_buffer_deinit(&flattener->name);
}

/* An inlinee has no head count, so the compiler takes the count of its first place. */
static uint64_t entry_count(const struct conv_profile_node *node)
{
	const struct conv_profile_line *line = node->lines.count ? node->lines.items : NULL;
	const struct conv_profile_node *inlinee =
		node->inlinees.count ? node->inlinees.items[0] : NULL;
	if (inlinee && (!line || conv_compare_locations(inlinee->call_site, line->location) <= 0))
		return entry_count(inlinee);
	return line ? line->count : 0;
}

/* In a flat profile an inlined call is counted in its caller like any other. */
static struct conv_error *count_call(struct conv_profile *flat, struct conv_profile_node *caller,
				     const struct conv_profile_node *inlinee)
{
	caller->total -= CONV_MIN(caller->total, inlinee->total);
	uint64_t count = entry_count(inlinee);
	if (count == 0)
		return NULL;
	conv_accumulate(&caller->total, count);
	struct conv_profile_line *line = conv_profile_line(caller, inlinee->call_site);
	return line ? conv_profile_add_call_target(flat, line, inlinee->name, count)
		    : conv_error_no_memory();
}

static struct conv_error *add_context(struct flattener *flattener,
				      const struct conv_profile_node *node)
{
	struct conv_context_frame frame = { .name = node->name, .name_length = strlen(node->name) };
	if (!conv_vector_push(&flattener->frames, frame))
		return conv_error_no_memory();
	flattener->name.bytes.count = 0;
	conv_context_format(&flattener->name, flattener->frames.items, flattener->frames.count);
	struct conv_profile_node *context =
		conv_profile_function(flattener->flat, conv_buffer_text(&flattener->name));
	if (!context || flattener->name.failed)
		return conv_error_no_memory();

	CONV_TRY(conv_node_add_counts(flattener->flat, context, node));
	if (flattener->frames.count > 1) {
		context->head_count = entry_count(node);
		context->attributes = CONV_WAS_INLINED;
	}
	conv_vector_for_each(inlinee, &node->inlinees) {
		CONV_TRY(count_call(flattener->flat, context, *inlinee));
		conv_vector_last(&flattener->frames)->call_site = (*inlinee)->call_site;
		CONV_TRY(add_context(flattener, *inlinee));
	}
	conv_node_raise_lines_to_calls(context);
	flattener->frames.count--;
	return NULL;
}

struct conv_error *conv_profile_flatten(const struct conv_profile *profile,
					struct conv_profile *flat)
{
	flat->context_sensitive = true;
	flat->flow_sensitive = profile->flow_sensitive;
	flat->probe_based = profile->probe_based;
	CONV_CLEANUP(flattener_deinit) struct flattener flattener = { .flat = flat };
	conv_vector_for_each(function, &profile->functions)
		CONV_TRY(add_context(&flattener, *function));
	conv_vector_for_each(name, &profile->symbol_list.all) {
		if (!conv_strings_intern(&flat->symbol_list, *name, strlen(*name)))
			return conv_error_no_memory();
	}
	return NULL;
}

#include "profile/context.h"

#include "input/scan.h"
#include "profile/loading.h"

#define SEPARATOR " @ "

/* Takes ":OFFSET" or ":OFFSET.DISCRIMINATOR" off the end of the frame's name. */
static void split_call_site(struct conv_context_frame *frame)
{
	const char *colon = memrchr(frame->name, ':', frame->name_length);
	if (!colon)
		return;
	struct conv_scan text = { colon + 1, frame->name + frame->name_length };
	uint64_t offset;
	uint64_t discriminator = 0;
	if (!conv_scan_decimal(&text, &offset))
		return;
	if (conv_scan_literal(&text, "."))
		conv_scan_decimal(&text, &discriminator);
	if (!conv_scan_is_done(text))
		return;
	frame->name_length = (size_t)(colon - frame->name);
	frame->call_site = (struct conv_location){ (uint32_t)offset, (uint32_t)discriminator };
}

bool conv_context_next(const char **rest, struct conv_context_frame *frame)
{
	if (!*rest)
		return false;
	const char *start = *rest + (**rest == '[');
	const char *separator = strstr(start, SEPARATOR);
	*frame = (struct conv_context_frame){ .name = start };
	if (separator) {
		frame->name_length = (size_t)(separator - start);
		split_call_site(frame);
		*rest = separator + strlen(SEPARATOR);
	} else {
		frame->name_length = strlen(start) - conv_ends_with(start, "]");
		*rest = NULL;
	}
	return true;
}

struct conv_context_frame conv_context_leaf(const char *context)
{
	struct conv_context_frame frame = { .name = "" };
	while (conv_context_next(&context, &frame))
		continue;
	return frame;
}

static int compare_frames(const struct conv_context_frame *a, const struct conv_context_frame *b)
{
	int order = memcmp(a->name, b->name, CONV_MIN(a->name_length, b->name_length));
	if (order == 0)
		order = CONV_COMPARE(a->name_length, b->name_length);
	return order ? order : conv_compare_locations(a->call_site, b->call_site);
}

int conv_compare_contexts(const char *left, const char *right)
{
	while (left && right) {
		struct conv_context_frame a;
		struct conv_context_frame b;
		conv_context_next(&left, &a);
		conv_context_next(&right, &b);
		int order = compare_frames(&a, &b);
		if (order != 0)
			return order;
	}
	return CONV_COMPARE(left != NULL, right != NULL);
}

void conv_context_format(struct conv_buffer *text, const struct conv_context_frame *frames,
			 size_t count)
{
	conv_buffer_append_text(text, "[");
	for (size_t i = 0; i < count; i++) {
		conv_buffer_append(text, frames[i].name, frames[i].name_length);
		if (i + 1 == count)
			break;
		conv_buffer_append_text(text, ":");
		conv_buffer_append_decimal(text, frames[i].call_site.line_offset);
		if (frames[i].call_site.discriminator != 0) {
			conv_buffer_append_text(text, ".");
			conv_buffer_append_decimal(text, frames[i].call_site.discriminator);
		}
		conv_buffer_append_text(text, SEPARATOR);
	}
	conv_buffer_append_text(text, "]");
}

static const char *keep(struct conv_profile *profile, const char *name)
{
	return conv_strings_intern(&profile->names, name, strlen(name));
}

static bool copy_node(struct conv_profile *profile, struct conv_profile_nodes *siblings,
		      const char *name, const struct conv_profile_node *source)
{
	struct conv_profile_node *copy = conv_load_node(profile, siblings, name);
	if (!copy)
		return false;
	copy->call_site = source->call_site;
	copy->total = source->total;
	copy->head_count = source->head_count;
	copy->checksum = source->checksum;
	conv_vector_for_each(line, &source->lines) {
		if (!conv_load_line(copy, line->location, line->count))
			return false;
		conv_vector_for_each(target, &line->targets) {
			if (!conv_load_target(copy, keep(profile, target->name), target->count))
				return false;
		}
	}
	conv_vector_for_each(inlinee, &source->inlinees) {
		if (!copy_node(profile, &copy->inlinees, keep(profile, (*inlinee)->name), *inlinee))
			return false;
	}
	return true;
}

struct conv_error *conv_profile_without_contexts(const struct conv_profile *profile,
						 struct conv_profile *merged)
{
	merged->flow_sensitive = profile->flow_sensitive;
	merged->probe_based = profile->probe_based;
	merged->partial = profile->partial;
	merged->hashed_names = profile->hashed_names;
	merged->hashed_unique_names = profile->hashed_unique_names;
	conv_vector_for_each(function, &profile->functions) {
		struct conv_context_frame leaf = conv_context_leaf((*function)->name);
		const char *name = conv_strings_intern(&merged->names, leaf.name, leaf.name_length);
		if (!copy_node(merged, &merged->functions, name, *function))
			return conv_error_no_memory();
	}
	conv_vector_for_each(name, &profile->symbol_list.all) {
		if (!conv_strings_intern(&merged->symbol_list, *name, strlen(*name)))
			return conv_error_no_memory();
	}
	return conv_load_finish(merged);
}

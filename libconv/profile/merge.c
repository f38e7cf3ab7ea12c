#include "profile/merge.h"

#include "profile/flatten.h"

struct conv_error *conv_node_add_counts(struct conv_profile *profile, struct conv_profile_node *sum,
					const struct conv_profile_node *source)
{
	if (sum->checksum == 0)
		sum->checksum = source->checksum;
	conv_accumulate(&sum->total, source->total);
	conv_accumulate(&sum->head_count, source->head_count);
	conv_node_note_run(sum, source->first_run);
	conv_vector_for_each(line, &source->lines) {
		struct conv_profile_line *summed = conv_profile_line(sum, line->location);
		if (!summed)
			return conv_error_no_memory();
		conv_accumulate(&summed->count, line->count);
		conv_vector_for_each(target, &line->targets)
			CONV_TRY(conv_profile_add_call_target(profile, summed, target->name,
							      target->count));
	}
	return NULL;
}

/* `sum` is NULL if there was no memory for it. */
static struct conv_error *add_node(struct conv_profile *profile, struct conv_profile_node *sum,
				   const struct conv_profile_node *source)
{
	if (!sum)
		return conv_error_no_memory();
	/* The probes of a different function of the same name mean other blocks. */
	if (sum->checksum != 0 && sum->checksum != source->checksum) {
		if (sum->total >= source->total)
			return NULL;
		conv_profile_node_deinit(sum);
		*sum = (struct conv_profile_node){ .name = sum->name, .call_site = sum->call_site };
	}
	sum->attributes |= source->attributes;
	CONV_TRY(conv_node_add_counts(profile, sum, source));
	conv_vector_for_each(inlinee, &source->inlinees) {
		struct conv_profile_node *summed =
			conv_profile_inlinee(profile, sum, (*inlinee)->call_site, (*inlinee)->name);
		CONV_TRY(add_node(profile, summed, *inlinee));
	}
	const struct conv_namesakes *namesakes = source->namesakes;
	sum->has_counts_without_file |= source->has_counts_without_file || !namesakes;
	for (size_t i = 0; namesakes && i < namesakes->by_file.count; i++) {
		const struct conv_profile_node *namesake = namesakes->by_file.items[i];
		struct conv_profile_node *summed = conv_profile_namesake(
			profile, sum, namesakes->described_name, namesake->name);
		CONV_TRY(add_node(profile, summed, namesake));
	}
	return NULL;
}

const char *conv_profile_kind_difference(const struct conv_profile *a, const struct conv_profile *b)
{
	if (a->functions.count == 0)
		return NULL;
	if (a->flow_sensitive != b->flow_sensitive)
		return "flow-sensitive discriminators";
	return a->probe_based != b->probe_based ? "pseudo probes" : NULL;
}

static struct conv_error *add_profile(struct conv_profile *sum, const struct conv_profile *source)
{
	sum->gcov_version = source->gcov_version;
	sum->flow_sensitive = source->flow_sensitive;
	sum->probe_based = source->probe_based;
	sum->context_sensitive = source->context_sensitive;
	sum->pre_inlined |= source->pre_inlined;
	conv_vector_for_each(function, &source->functions)
		CONV_TRY(add_node(sum, conv_profile_function(sum, (*function)->name), *function));
	conv_vector_for_each(name, &source->symbol_list.all) {
		if (!conv_strings_intern(&sum->symbol_list, *name, strlen(*name)))
			return conv_error_no_memory();
	}
	return NULL;
}

static struct conv_error *add_with_contexts(struct conv_profile *sum,
					    const struct conv_profile *source)
{
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile flat = { 0 };
	if (sum->context_sensitive) {
		CONV_TRY(conv_profile_flatten(source, &flat));
		return add_profile(sum, &flat);
	}
	CONV_TRY(conv_profile_flatten(sum, &flat));
	conv_profile_deinit(sum);
	*sum = flat;
	flat = (struct conv_profile){ 0 };
	return add_profile(sum, source);
}

struct conv_error *conv_profile_merge(struct conv_profile *sum, const struct conv_profile *source,
				      const char *source_name)
{
	const char *difference = conv_profile_kind_difference(sum, source);
	if (difference)
		return conv_error_create(CONV_UNSUPPORTED,
					 "%s: one profile cannot hold binaries with and without "
					 "%s; use {output_dir}",
					 source_name, difference);
	if (sum->functions.count > 0 && sum->gcov_version != source->gcov_version)
		return conv_error_create(CONV_UNSUPPORTED,
					 "%s: its gcc reads another gcov version than that of the "
					 "other binaries; use {output_dir}, or {gcov_version}",
					 source_name);
	if (sum->functions.count > 0 && sum->context_sensitive != source->context_sensitive)
		return add_with_contexts(sum, source);
	return add_profile(sum, source);
}

/* What ran stays above zero, which would call it cold. */
static uint64_t scaled(uint64_t count, double factor)
{
	double product = (double)count * factor + 0.5;
	if (product >= 0x1p64)
		return UINT64_MAX;
	return CONV_MAX((uint64_t)product, (uint64_t)(count > 0));
}

static void scale_node(struct conv_profile_node *node, double factor)
{
	node->total = scaled(node->total, factor);
	node->head_count = scaled(node->head_count, factor);
	conv_vector_for_each(line, &node->lines) {
		line->count = scaled(line->count, factor);
		conv_vector_for_each(target, &line->targets)
			target->count = scaled(target->count, factor);
	}
	conv_vector_for_each(inlinee, &node->inlinees)
		scale_node(*inlinee, factor);
	for (size_t i = 0; node->namesakes && i < node->namesakes->by_file.count; i++)
		scale_node(node->namesakes->by_file.items[i], factor);
}

void conv_profile_scale(struct conv_profile *profile, double factor)
{
	conv_vector_for_each(function, &profile->functions)
		scale_node(*function, factor);
}

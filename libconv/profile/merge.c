#include "profile/merge.h"

/* `sum` is NULL if there was no memory for it. */
static struct conv_error *add_node(struct conv_profile *profile, struct conv_profile_node *sum,
				   const struct conv_profile_node *source)
{
	if (!sum)
		return conv_error_no_memory();
	conv_accumulate(&sum->total, source->total);
	conv_accumulate(&sum->head_count, source->head_count);
	conv_vector_for_each(line, &source->lines) {
		struct conv_profile_line *summed = conv_profile_line(sum, line->location);
		if (!summed)
			return conv_error_no_memory();
		conv_accumulate(&summed->count, line->count);
		conv_vector_for_each(target, &line->targets)
			CONV_TRY(conv_profile_add_call_target(profile, summed, target->name,
							      target->count));
	}
	conv_vector_for_each(inlinee, &source->inlinees) {
		struct conv_profile_node *summed =
			conv_profile_inlinee(profile, sum, (*inlinee)->call_site, (*inlinee)->name);
		CONV_TRY(add_node(profile, summed, *inlinee));
	}
	return NULL;
}

struct conv_error *conv_profile_merge(struct conv_profile *sum, const struct conv_profile *source,
				      const char *source_name)
{
	if (sum->functions.count > 0 && sum->flow_sensitive != source->flow_sensitive)
		return conv_error_create(CONV_UNSUPPORTED,
					 "%s: one profile cannot hold binaries with and without "
					 "flow-sensitive discriminators; use --output-dir",
					 source_name);
	sum->flow_sensitive = source->flow_sensitive;
	conv_vector_for_each(function, &source->functions)
		CONV_TRY(add_node(sum, conv_profile_function(sum, (*function)->name), *function));
	conv_vector_for_each(name, &source->symbol_list.all) {
		if (!conv_strings_intern(&sum->symbol_list, *name, strlen(*name)))
			return conv_error_no_memory();
	}
	return NULL;
}

#include "profile/encoder.h"

#include "profile/binary_format.h"
#include "profile/summary.h"
#include "profile/write.h"

struct conv_error *conv_profile_encoder_init(struct conv_profile_encoder *encoder,
					     const struct conv_profile *profile)
{
	encoder->profile = profile;
	CONV_TRY(conv_name_table_fill(&encoder->names, profile));
	return conv_functions_in_file_order(profile, &encoder->functions);
}

void conv_profile_encoder_deinit(struct conv_profile_encoder *encoder)
{
	conv_name_table_deinit(&encoder->names);
	conv_vector_deinit(&encoder->functions);
	conv_vector_deinit(&encoder->targets);
}

void conv_encode_header(struct conv_buffer *data, uint8_t layout)
{
	conv_buffer_append_uleb128(data, CONV_PROFILE_MAGIC | layout);
	conv_buffer_append_uleb128(data, CONV_PROFILE_VERSION);
}

struct conv_error *conv_encode_summary(const struct conv_profile_encoder *encoder,
				       struct conv_buffer *data)
{
	struct conv_profile_summary summary;
	CONV_TRY(conv_profile_summarize(encoder->profile, &summary));
	conv_buffer_append_uleb128(data, summary.sum);
	conv_buffer_append_uleb128(data, summary.largest_count);
	conv_buffer_append_uleb128(data, summary.largest_head_count);
	conv_buffer_append_uleb128(data, summary.lines);
	conv_buffer_append_uleb128(data, summary.functions);
	conv_buffer_append_uleb128(data, CONV_CUTOFF_COUNT);
	for (size_t i = 0; i < CONV_CUTOFF_COUNT; i++) {
		conv_buffer_append_uleb128(data, summary.cutoffs[i].parts_per_million);
		conv_buffer_append_uleb128(data, summary.cutoffs[i].least_count);
		conv_buffer_append_uleb128(data, summary.cutoffs[i].lines);
	}
	return NULL;
}

void conv_encode_names(const struct conv_profile_encoder *encoder, struct conv_buffer *data,
		       bool as_hashes)
{
	conv_buffer_append_uleb128(data, encoder->names.names.count);
	conv_vector_for_each(name, &encoder->names.names) {
		if (as_hashes)
			conv_buffer_append_u64(data,
					       conv_profile_name_hash(encoder->profile, *name));
		else
			conv_buffer_append(data, *name, strlen(*name) + 1);
	}
}

void conv_encode_name(const struct conv_profile_encoder *encoder, struct conv_buffer *data,
		      const char *name)
{
	conv_buffer_append_uleb128(data, conv_name_index(&encoder->names, name));
}

void conv_encode_location(struct conv_buffer *data, struct conv_location location)
{
	conv_buffer_append_uleb128(data, location.line_offset);
	conv_buffer_append_uleb128(data, location.discriminator);
}

static void encode_line(struct conv_profile_encoder *encoder, struct conv_buffer *data,
			const struct conv_profile_line *line)
{
	if (!conv_targets_in_file_order(line, &encoder->targets))
		data->failed = true;
	conv_encode_location(data, line->location);
	conv_buffer_append_uleb128(data, line->count);
	conv_buffer_append_uleb128(data, encoder->targets.count);
	conv_vector_for_each(target, &encoder->targets) {
		conv_encode_name(encoder, data, target->name);
		conv_buffer_append_uleb128(data, target->count);
	}
}

static void encode_node(struct conv_profile_encoder *encoder, struct conv_buffer *data,
			const struct conv_profile_node *node)
{
	conv_encode_name(encoder, data, node->name);
	conv_buffer_append_uleb128(data, node->total);
	conv_buffer_append_uleb128(data, node->lines.count);
	conv_vector_for_each(line, &node->lines)
		encode_line(encoder, data, line);
	conv_buffer_append_uleb128(data, node->inlinees.count);
	conv_vector_for_each(inlinee, &node->inlinees) {
		conv_encode_location(data, (*inlinee)->call_site);
		encode_node(encoder, data, *inlinee);
	}
}

void conv_encode_function(struct conv_profile_encoder *encoder, struct conv_buffer *data,
			  const struct conv_profile_node *function)
{
	conv_buffer_append_uleb128(data, function->head_count);
	encode_node(encoder, data, function);
}

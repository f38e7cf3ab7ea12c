#include "profile/decoder.h"

#include <inttypes.h>
#include <stdio.h>

#include "profile/binary_format.h"
#include "profile/context.h"
#include "profile/loading.h"

void conv_profile_decoder_deinit(struct conv_profile_decoder *decoder)
{
	conv_vector_deinit(&decoder->names);
	conv_vector_deinit(&decoder->contexts);
}

/* The number of the things that follow, each of which takes at least a byte. */
static uint64_t decode_count(struct conv_cursor *bytes)
{
	uint64_t count = conv_decode_number(bytes);
	if (count <= bytes->left)
		return count;
	conv_cursor_reject(bytes);
	return 0;
}

static struct conv_location decode_location(struct conv_cursor *bytes)
{
	uint64_t offset = conv_cursor_uleb128(bytes, UINT32_MAX);
	uint64_t discriminator = conv_cursor_uleb128(bytes, UINT32_MAX);
	return (struct conv_location){ (uint32_t)offset, (uint32_t)discriminator };
}

/* NULL, with the cursor overrun, if there is no such name. */
static const char *decode_name(struct conv_profile_decoder *decoder, bool is_context)
{
	uint64_t index = conv_decode_number(&decoder->bytes);
	if (index >= (is_context ? decoder->contexts.count : decoder->names.count))
		conv_cursor_reject(&decoder->bytes);
	if (decoder->bytes.overrun)
		return NULL;
	const char *name =
		is_context ? decoder->contexts.items[index] : decoder->names.items[index];
	decoder->mentions_text_size += conv_strings_length(name);
	return name;
}

struct conv_error *conv_profile_damaged(const struct conv_profile_decoder *decoder,
					const char *part)
{
	return conv_error_create(CONV_DAMAGED,
				 "%s: is cut short or damaged in its %s; copy or make it again",
				 decoder->file_name, part);
}

struct conv_error *conv_decoder_status(const struct conv_profile_decoder *decoder, const char *part)
{
	if (decoder->mentions_text_size > (uint64_t)CONV_MENTIONS_TEXT_MAX_GIB << 30)
		return conv_profile_past_limit(decoder->file_name, CONV_LIMIT_OF_MENTIONS);
	return decoder->bytes.overrun ? conv_profile_damaged(decoder, part) : NULL;
}

struct conv_error *conv_skip_summary(struct conv_profile_decoder *decoder)
{
	enum {
		TOTALS = 5,
		NUMBERS_PER_CUTOFF = 3
	};
	for (int i = 0; i < TOTALS; i++)
		conv_decode_number(&decoder->bytes);
	for (uint64_t left = decode_count(&decoder->bytes) * NUMBERS_PER_CUTOFF; left > 0; left--)
		conv_decode_number(&decoder->bytes);
	return conv_decoder_status(decoder, "summary");
}

struct conv_error *conv_decode_names(struct conv_profile_decoder *decoder, uint64_t flags)
{
	struct conv_cursor *bytes = &decoder->bytes;
	struct conv_profile *profile = decoder->profile;
	profile->hashed_names = (flags & CONV_NAMES_HASHED) != 0;
	profile->hashed_unique_names = profile->hashed_names && (flags & CONV_NAMES_UNIQUE_SUFFIX);
	decoder->names.count = 0;
	for (uint64_t left = decode_count(bytes); left > 0 && !bytes->overrun; left--) {
		char digits[sizeof("18446744073709551615")];
		const char *name = digits;
		if (!profile->hashed_names)
			name = conv_cursor_string(bytes);
		else if (flags & CONV_NAMES_FIXED_WIDTH)
			snprintf(digits, sizeof(digits), "%" PRIu64, conv_cursor_u64(bytes));
		else
			snprintf(digits, sizeof(digits), "%" PRIu64, conv_decode_number(bytes));
		size_t length = strlen(name);
		CONV_TRY(conv_check_name_length(decoder->file_name, length));
		name = conv_strings_intern(&profile->names, name, length);
		if (!name || !conv_vector_push(&decoder->names, name))
			return conv_error_no_memory();
	}
	return conv_decoder_status(decoder, "name table");
}

static struct conv_error *decode_context(struct conv_profile_decoder *decoder)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct conv_context_frame) frames = { 0 };
	for (uint64_t left = decode_count(&decoder->bytes); left > 0; left--) {
		struct conv_context_frame frame = { .name = decode_name(decoder, false) };
		if (!frame.name)
			return conv_profile_damaged(decoder, "context table");
		frame.name_length = conv_strings_length(frame.name);
		frame.call_site = decode_location(&decoder->bytes);
		decoder->context_text_size += frame.name_length + strlen(":0 @ ");
		if (decoder->context_text_size > (uint64_t)CONV_CONTEXT_TEXT_MAX_GIB << 30)
			return conv_profile_past_limit(decoder->file_name,
						       CONV_LIMIT_OF_CONTEXT_TEXT);
		if (frames.count == CONV_CONTEXT_FRAMES_MAX)
			return conv_profile_past_limit(decoder->file_name, CONV_LIMIT_OF_FRAMES);
		if (!conv_vector_push(&frames, frame))
			return conv_error_no_memory();
	}
	if (frames.count == 0)
		return conv_profile_damaged(decoder, "context table");
	CONV_AUTO_BUFFER struct conv_buffer text = { 0 };
	conv_context_format(&text, frames.items, frames.count);
	CONV_TRY(conv_buffer_status(&text));
	const char *context =
		conv_strings_intern(&decoder->profile->names, text.bytes.items, text.bytes.count);
	return context && conv_vector_push(&decoder->contexts, context) ? NULL
									: conv_error_no_memory();
}

struct conv_error *conv_decode_contexts(struct conv_profile_decoder *decoder)
{
	for (uint64_t left = decode_count(&decoder->bytes); left > 0; left--)
		CONV_TRY(decode_context(decoder));
	return conv_decoder_status(decoder, "context table");
}

static struct conv_error *decode_line(struct conv_profile_decoder *decoder,
				      struct conv_profile_node *node)
{
	struct conv_cursor *bytes = &decoder->bytes;
	struct conv_location location = decode_location(bytes);
	if (!conv_load_line(node, location, conv_decode_number(bytes)))
		return conv_error_no_memory();
	for (uint64_t left = decode_count(bytes); left > 0; left--) {
		const char *name = decode_name(decoder, false);
		if (!name)
			break;
		if (!conv_load_target(node, name, conv_decode_number(bytes)))
			return conv_error_no_memory();
	}
	return conv_decoder_status(decoder, "functions");
}

static void skip_vtables(struct conv_profile_decoder *decoder)
{
	struct conv_cursor *bytes = &decoder->bytes;
	for (uint64_t sites = decode_count(bytes); sites > 0 && !bytes->overrun; sites--) {
		decode_location(bytes);
		for (uint64_t left = decode_count(bytes); left > 0; left--) {
			decode_name(decoder, false);
			conv_decode_number(bytes);
		}
	}
}

/* A function starts with its head count, and an inlinee with its call site. */
static struct conv_error *decode_node(struct conv_profile_decoder *decoder,
				      struct conv_profile_nodes *siblings, unsigned int depth)
{
	if (depth > CONV_INLINE_DEPTH_MAX)
		return conv_profile_past_limit(decoder->file_name, CONV_LIMIT_OF_INLINING);
	struct conv_cursor *bytes = &decoder->bytes;
	uint64_t head_count = depth == 0 ? conv_decode_number(bytes) : 0;
	struct conv_location call_site =
		depth == 0 ? (struct conv_location){ 0 } : decode_location(bytes);
	const char *name = decode_name(decoder, depth == 0 && decoder->profile->context_sensitive);
	CONV_TRY(conv_decoder_status(decoder, "functions"));
	struct conv_profile_node *node = conv_load_node(decoder->profile, siblings, name);
	if (!node)
		return conv_error_no_memory();
	node->head_count = head_count;
	node->call_site = call_site;
	node->total = conv_decode_number(bytes);
	for (uint64_t left = decode_count(bytes); left > 0; left--)
		CONV_TRY(decode_line(decoder, node));
	for (uint64_t left = decode_count(bytes); left > 0; left--)
		CONV_TRY(decode_node(decoder, &node->inlinees, depth + 1));
	if (decoder->has_vtables)
		skip_vtables(decoder);
	return conv_decoder_status(decoder, "functions");
}

struct conv_error *conv_decode_functions(struct conv_profile_decoder *decoder)
{
	while (decoder->bytes.left > 0)
		CONV_TRY(decode_node(decoder, &decoder->profile->functions, 0));
	return NULL;
}

struct conv_error *conv_decode_symbols(struct conv_profile_decoder *decoder)
{
	while (decoder->bytes.left > 0) {
		const char *name = conv_cursor_string(&decoder->bytes);
		size_t length = strlen(name);
		CONV_TRY(conv_check_name_length(decoder->file_name, length));
		if (!conv_strings_intern(&decoder->profile->symbol_list, name, length))
			return conv_error_no_memory();
	}
	return conv_decoder_status(decoder, "symbol list");
}

/* `node` is NULL if the record is about one that the profile lacks. */
static struct conv_error *decode_node_metadata(struct conv_profile_decoder *decoder, uint64_t flags,
					       struct conv_profile_node *node, unsigned int depth)
{
	if (depth > CONV_INLINE_DEPTH_MAX)
		return conv_profile_past_limit(decoder->file_name, CONV_LIMIT_OF_INLINING);
	struct conv_cursor *bytes = &decoder->bytes;
	uint64_t checksum = flags & CONV_METADATA_CHECKSUMS ? conv_decode_number(bytes) : 0;
	uint64_t attributes = flags & CONV_METADATA_ATTRIBUTES ? conv_decode_number(bytes) : 0;
	if (node) {
		node->checksum = checksum;
		node->attributes = (uint32_t)attributes;
	}
	uint64_t inlinees = decoder->profile->context_sensitive ? 0 : decode_count(bytes);
	for (; inlinees > 0; inlinees--) {
		struct conv_location call_site = decode_location(bytes);
		const char *name = decode_name(decoder, false);
		if (!name)
			break;
		struct conv_profile_node *inlinee =
			node ? conv_profile_find_inlinee(node, call_site, name) : NULL;
		CONV_TRY(decode_node_metadata(decoder, flags, inlinee, depth + 1));
	}
	return conv_decoder_status(decoder, "metadata");
}

struct conv_error *conv_decode_metadata(struct conv_profile_decoder *decoder, uint64_t flags)
{
	struct conv_profile *profile = decoder->profile;
	profile->probe_based = (flags & CONV_METADATA_CHECKSUMS) != 0;
	while (decoder->bytes.left > 0) {
		const char *name = decode_name(decoder, profile->context_sensitive);
		if (!name)
			return conv_profile_damaged(decoder, "metadata");
		CONV_TRY(decode_node_metadata(decoder, flags,
					      conv_profile_find_function(profile, name), 0));
	}
	return NULL;
}

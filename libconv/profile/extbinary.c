/* LLVM's extensible binary format, version 103. Integers are ULEB128 unless written as u64. */
#include "profile/write.h"

#include <zlib.h>

#include "profile/binary_format.h"
#include "profile/encoder.h"

/* In the order of their data in the file. */
enum section_id {
	SUMMARY,
	NAMES,
	CONTEXTS,
	FUNCTIONS,
	SYMBOLS,
	OFFSETS,
	METADATA,
	SECTION_COUNT
};

/* In the order that readers take them: the offsets before the functions that they point into. */
static const struct {
	enum section_id id;
	enum conv_section_type type;
} section_table[SECTION_COUNT] = {
	{ SUMMARY, CONV_SECTION_SUMMARY },     { NAMES, CONV_SECTION_NAMES },
	{ CONTEXTS, CONV_SECTION_CONTEXTS },   { OFFSETS, CONV_SECTION_OFFSETS },
	{ FUNCTIONS, CONV_SECTION_FUNCTIONS }, { SYMBOLS, CONV_SECTION_SYMBOLS },
	{ METADATA, CONV_SECTION_METADATA },
};

struct section {
	struct conv_buffer data;
	uint64_t flags;
};

struct writer {
	struct conv_profile_encoder encoder;
	struct section sections[SECTION_COUNT];
};

static void writer_deinit(struct writer *writer)
{
	conv_profile_encoder_deinit(&writer->encoder);
	for (size_t i = 0; i < SECTION_COUNT; i++)
		conv_buffer_deinit(&writer->sections[i].data);
}

static uint64_t summary_flags(const struct conv_profile *profile)
{
	return (profile->partial ? CONV_SUMMARY_PARTIAL : 0) |
	       (profile->context_sensitive ? CONV_SUMMARY_CONTEXTS : 0) |
	       (profile->flow_sensitive ? CONV_SUMMARY_FLOW_SENSITIVE : 0) |
	       (profile->pre_inlined ? CONV_SUMMARY_PRE_INLINED : 0);
}

static bool has_unique_names(const struct conv_profile_encoder *encoder)
{
	conv_vector_for_each(name, &encoder->names.names) {
		if (strstr(*name, ".__uniq."))
			return true;
	}
	return encoder->profile->hashed_unique_names;
}

static void write_names(const struct conv_profile_encoder *encoder, bool as_hashes,
			struct section *section)
{
	conv_encode_names(encoder, &section->data, as_hashes);
	if (as_hashes)
		section->flags |= CONV_NAMES_HASHED | CONV_NAMES_FIXED_WIDTH;
	/* Without the flag clang strips the suffix, and then finds neither name nor hash. */
	if (has_unique_names(encoder))
		section->flags |= CONV_NAMES_UNIQUE_SUFFIX;
}

static void write_contexts(const struct conv_name_table *names, struct conv_buffer *data)
{
	conv_buffer_append_uleb128(data, names->contexts.count);
	conv_vector_for_each(context, &names->contexts) {
		struct conv_context_frame frame;
		size_t depth = 0;
		for (const char *rest = *context; conv_context_next(&rest, &frame);)
			depth++;
		conv_buffer_append_uleb128(data, depth);
		for (const char *rest = *context; conv_context_next(&rest, &frame);) {
			conv_buffer_append_uleb128(data, conv_frame_name_index(names, &frame));
			conv_encode_location(data, frame.call_site);
		}
	}
}

struct place {
	uint32_t name_index;
	uint64_t offset;
};

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left;
	const struct place *b = right;
	return CONV_COMPARE(a->name_index, b->name_index);
}

/* Without the offsets, clang silently applies nothing. */
static struct conv_error *write_functions(struct conv_profile_encoder *encoder,
					  struct conv_buffer *data, struct section *offsets)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct place) places = { 0 };
	conv_vector_for_each(function, &encoder->functions) {
		struct place place = { conv_name_index(&encoder->names, (*function)->name),
				       data->bytes.count };
		if (!conv_vector_push(&places, place))
			return conv_error_no_memory();
		conv_encode_function(encoder, data, *function);
	}
	/* clang loads a context together with the run of those that it leads to. */
	if (encoder->profile->context_sensitive) {
		conv_vector_sort(&places, compare_places);
		offsets->flags |= CONV_OFFSETS_ORDERED;
	}
	conv_buffer_append_uleb128(&offsets->data, places.count);
	conv_vector_for_each(place, &places) {
		conv_buffer_append_uleb128(&offsets->data, place->name_index);
		conv_buffer_append_uleb128(&offsets->data, place->offset);
	}
	return NULL;
}

static void write_node_metadata(const struct conv_profile_encoder *encoder,
				const struct conv_profile_node *node, struct section *section)
{
	struct conv_buffer *data = &section->data;
	conv_encode_name(encoder, data, node->name);
	if (section->flags & CONV_METADATA_CHECKSUMS)
		conv_buffer_append_uleb128(data, node->checksum);
	if (section->flags & CONV_METADATA_ATTRIBUTES)
		conv_buffer_append_uleb128(data, node->attributes);
	if (encoder->profile->context_sensitive)
		return;
	conv_buffer_append_uleb128(data, node->inlinees.count);
	conv_vector_for_each(inlinee, &node->inlinees) {
		conv_encode_location(data, (*inlinee)->call_site);
		write_node_metadata(encoder, *inlinee, section);
	}
}

static void write_metadata(const struct conv_profile_encoder *encoder, struct section *section)
{
	const struct conv_profile *profile = encoder->profile;
	if (profile->probe_based)
		section->flags |= CONV_METADATA_CHECKSUMS;
	if (profile->context_sensitive || profile->pre_inlined)
		section->flags |= CONV_METADATA_ATTRIBUTES;
	if (section->flags == 0)
		return;
	conv_vector_for_each(function, &encoder->functions)
		write_node_metadata(encoder, *function, section);
}

static struct conv_error *write_symbols(const struct conv_strings *symbols, struct section *section)
{
	CONV_AUTO_VECTOR CONV_VECTOR(const char *) sorted = { 0 };
	conv_vector_for_each(name, &symbols->all) {
		if (!conv_vector_push(&sorted, *name))
			return conv_error_no_memory();
	}
	conv_vector_sort(&sorted, conv_compare_strings);
	conv_vector_for_each(name, &sorted)
		conv_buffer_append(&section->data, *name, strlen(*name) + 1);
	return NULL;
}

/* An empty section keeps the flag but stays empty. */
static struct conv_error *compress_section(struct section *section)
{
	section->flags |= CONV_SECTION_COMPRESSED;
	size_t size = section->data.bytes.count;
	if (size == 0)
		return NULL;
	uLongf compressed_size = compressBound(size);
	CONV_AUTO_FREE Bytef *compressed = malloc(compressed_size);
	const Bytef *plain = (const Bytef *)section->data.bytes.items;
	if (!compressed ||
	    compress2(compressed, &compressed_size, plain, size, Z_BEST_COMPRESSION) != Z_OK)
		return conv_error_no_memory();

	section->data.bytes.count = 0;
	conv_buffer_append_uleb128(&section->data, size);
	conv_buffer_append_uleb128(&section->data, compressed_size);
	conv_buffer_append(&section->data, compressed, compressed_size);
	return NULL;
}

static struct conv_error *assemble(const struct section *sections, struct conv_buffer *file)
{
	size_t start = file->bytes.count;
	conv_encode_header(file, CONV_LAYOUT_EXTENSIBLE);
	conv_buffer_append_u64(file, SECTION_COUNT);

	uint64_t offsets[SECTION_COUNT];
	uint64_t offset = file->bytes.count - start + sizeof(uint64_t) * 4 * SECTION_COUNT;
	for (size_t id = 0; id < SECTION_COUNT; id++) {
		CONV_TRY(conv_buffer_status(&sections[id].data));
		offsets[id] = offset;
		offset += sections[id].data.bytes.count;
	}
	for (size_t row = 0; row < SECTION_COUNT; row++) {
		enum section_id id = section_table[row].id;
		conv_buffer_append_u64(file, section_table[row].type);
		conv_buffer_append_u64(file, sections[id].flags);
		conv_buffer_append_u64(file, offsets[id]);
		conv_buffer_append_u64(file, sections[id].data.bytes.count);
	}
	for (size_t id = 0; id < SECTION_COUNT; id++)
		conv_buffer_append(file, sections[id].data.bytes.items,
				   sections[id].data.bytes.count);
	return conv_buffer_status(file);
}

struct conv_error *conv_write_extbinary(const struct conv_profile *profile,
					const struct conv_write_options *options,
					struct conv_buffer *file)
{
	CONV_CLEANUP(writer_deinit) struct writer writer = { 0 };
	struct conv_profile_encoder *encoder = &writer.encoder;
	struct section *sections = writer.sections;
	CONV_TRY(conv_profile_encoder_init(encoder, profile));

	CONV_TRY(conv_encode_summary(encoder, &sections[SUMMARY].data));
	sections[SUMMARY].flags = summary_flags(profile);
	write_names(encoder, options->hash_names || profile->hashed_names, &sections[NAMES]);
	write_contexts(&encoder->names, &sections[CONTEXTS].data);
	CONV_TRY(write_functions(encoder, &sections[FUNCTIONS].data, &sections[OFFSETS]));
	CONV_TRY(write_symbols(&profile->symbol_list, &sections[SYMBOLS]));
	write_metadata(encoder, &sections[METADATA]);

	for (size_t id = 0; options->compress && id < SECTION_COUNT; id++)
		CONV_TRY(compress_section(&sections[id]));
	return assemble(sections, file);
}

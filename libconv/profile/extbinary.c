/* LLVM's extensible binary format, version 103. Integers are ULEB128 unless written as u64. */
#include "profile/write.h"

#include <zlib.h>

#include "profile/name_table.h"
#include "profile/summary.h"

#define MAGIC UINT64_C(0x5350524f46343204)
enum {
	VERSION = 103
};

#define FLAG_COMPRESSED UINT64_C(1)
#define SUMMARY_FLOW_SENSITIVE (UINT64_C(4) << 32)
#define NAMES_HASHED (UINT64_C(3) << 32) /* MD5, and of fixed width */
#define NAMES_HAVE_UNIQUE_SUFFIX (UINT64_C(4) << 32)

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
	uint64_t type;
} section_table[SECTION_COUNT] = {
	{ SUMMARY, 1 },	   { NAMES, 2 },   { CONTEXTS, 6 }, { OFFSETS, 4 },
	{ FUNCTIONS, 32 }, { SYMBOLS, 3 }, { METADATA, 5 },
};

struct section {
	struct conv_buffer data;
	uint64_t flags;
};

struct writer {
	const struct conv_profile *profile;
	struct conv_name_table names;
	struct conv_call_targets targets;
	struct section sections[SECTION_COUNT];
};

static void writer_deinit(struct writer *writer)
{
	conv_name_table_deinit(&writer->names);
	conv_vector_deinit(&writer->targets);
	for (size_t i = 0; i < SECTION_COUNT; i++)
		conv_buffer_deinit(&writer->sections[i].data);
}

static struct conv_error *write_summary(const struct conv_profile *profile, struct section *section)
{
	struct conv_profile_summary summary;
	CONV_TRY(conv_profile_summarize(profile, &summary));
	struct conv_buffer *data = &section->data;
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
	if (profile->flow_sensitive)
		section->flags |= SUMMARY_FLOW_SENSITIVE;
	return NULL;
}

static void write_names(const struct conv_name_table *table, bool hash_names,
			struct section *section)
{
	conv_buffer_append_uleb128(&section->data, table->names.count);
	if (hash_names)
		section->flags |= NAMES_HASHED;
	conv_vector_for_each(name, &table->names) {
		if (hash_names)
			conv_buffer_append_u64(&section->data, conv_name_hash(*name));
		else
			conv_buffer_append(&section->data, *name, strlen(*name) + 1);
		/* Without the flag clang strips the suffix, and then finds neither name nor hash.
		 */
		if (strstr(*name, ".__uniq."))
			section->flags |= NAMES_HAVE_UNIQUE_SUFFIX;
	}
}

static void write_location(struct conv_buffer *data, struct conv_location location)
{
	conv_buffer_append_uleb128(data, location.line_offset);
	conv_buffer_append_uleb128(data, location.discriminator);
}

static void write_line(struct writer *writer, const struct conv_profile_line *line)
{
	struct conv_buffer *data = &writer->sections[FUNCTIONS].data;
	if (!conv_targets_in_file_order(line, &writer->targets))
		data->failed = true;
	write_location(data, line->location);
	conv_buffer_append_uleb128(data, line->count);
	conv_buffer_append_uleb128(data, writer->targets.count);
	conv_vector_for_each(target, &writer->targets) {
		conv_buffer_append_uleb128(data, conv_name_index(&writer->names, target->name));
		conv_buffer_append_uleb128(data, target->count);
	}
}

static void write_node(struct writer *writer, const struct conv_profile_node *node)
{
	struct conv_buffer *data = &writer->sections[FUNCTIONS].data;
	conv_buffer_append_uleb128(data, conv_name_index(&writer->names, node->name));
	conv_buffer_append_uleb128(data, node->total);
	conv_buffer_append_uleb128(data, node->lines.count);
	conv_vector_for_each(line, &node->lines)
		write_line(writer, line);
	conv_buffer_append_uleb128(data, node->inlinees.count);
	conv_vector_for_each(inlinee, &node->inlinees) {
		write_location(data, (*inlinee)->call_site);
		write_node(writer, *inlinee);
	}
}

/* Without the offsets, clang silently applies nothing. */
static struct conv_error *write_functions_and_offsets(struct writer *writer)
{
	CONV_AUTO_VECTOR struct conv_profile_nodes functions = { 0 };
	CONV_TRY(conv_functions_in_file_order(writer->profile, &functions));
	struct conv_buffer *data = &writer->sections[FUNCTIONS].data;
	struct conv_buffer *offsets = &writer->sections[OFFSETS].data;
	conv_buffer_append_uleb128(offsets, functions.count);
	conv_vector_for_each(function, &functions) {
		conv_buffer_append_uleb128(offsets,
					   conv_name_index(&writer->names, (*function)->name));
		conv_buffer_append_uleb128(offsets, data->bytes.count);
		conv_buffer_append_uleb128(data, (*function)->head_count);
		write_node(writer, *function);
	}
	return NULL;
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
	section->flags |= FLAG_COMPRESSED;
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
	conv_buffer_append_uleb128(file, MAGIC);
	conv_buffer_append_uleb128(file, VERSION);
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

static struct conv_error *write_extbinary(const struct conv_profile *profile,
					  const struct conv_write_options *options,
					  struct conv_buffer *file)
{
	CONV_CLEANUP(writer_deinit) struct writer writer = { .profile = profile };
	struct section *sections = writer.sections;
	CONV_TRY(conv_name_table_fill(&writer.names, profile));

	CONV_TRY(write_summary(profile, &sections[SUMMARY]));
	write_names(&writer.names, options->hash_names, &sections[NAMES]);
	conv_buffer_append_uleb128(&sections[CONTEXTS].data, 0);
	CONV_TRY(write_functions_and_offsets(&writer));
	CONV_TRY(write_symbols(&profile->symbol_list, &sections[SYMBOLS]));

	for (size_t id = 0; options->compress && id < SECTION_COUNT; id++)
		CONV_TRY(compress_section(&sections[id]));
	return assemble(sections, file);
}

const struct conv_profile_format conv_extbinary_format = {
	.name = "extbinary",
	.has_sections = true,
	.write = write_extbinary,
};

/* The format of gcc -fauto-profile: tagged sections of little-endian 32- and 64-bit numbers. */
#include "profile/gcov.h"

#include <endian.h>

#include "profile/name_table.h"
#include "profile/summary.h"
#include "profile/write.h"

#define MAGIC 0x67636461U
#define TAG_SUMMARY 0xa8000000U
#define TAG_NAMES 0xaa000000U
#define TAG_FUNCTIONS 0xac000000U
#define TAG_MODULES 0xae000000U
#define TAG_WORKING_SET 0xaf000000U
/* gcc then looks the function up by its name alone. */
#define UNKNOWN_FILE UINT32_MAX

enum {
	WORD_SIZE = 4,
	INDIRECT_CALL_HISTOGRAM = 7,
	WORKING_SET_STEPS = 128,
	/* gcc has 61 bits for a count, and adds and multiplies counts without a check. */
	SUM_BITS = 50,
};

struct writer {
	struct conv_buffer *file;
	uint32_t version;
	struct conv_name_table names;
	struct conv_profile_nodes functions;
	unsigned dropped_bits; /* of every count */
};

static void writer_deinit(struct writer *writer)
{
	conv_name_table_deinit(&writer->names);
	conv_vector_deinit(&writer->functions);
}

static void put_word(struct writer *writer, uint64_t value)
{
	uint32_t word = htole32((uint32_t)value);
	conv_buffer_append(writer->file, &word, sizeof(word));
}

/* Code that ran must not come to look as if it had not. */
static void put_count(struct writer *writer, uint64_t count)
{
	uint64_t scaled = count >> writer->dropped_bits;
	conv_buffer_append_u64(writer->file, scaled == 0 && count > 0 ? 1 : scaled);
}

static void put_location(struct writer *writer, struct conv_location location)
{
	put_word(writer, location.line_offset << 16 | location.discriminator);
}

/* Number 0 is the empty name, which gcc allows no function to have. */
static uint32_t name_number(const struct writer *writer, const char *name)
{
	return conv_name_index(&writer->names, name) + 1;
}

/* Returns where the section's contents start. */
static size_t begin_section(struct writer *writer, uint32_t tag)
{
	put_word(writer, tag);
	put_word(writer, 0);
	return writer->file->bytes.count;
}

static void end_section(struct writer *writer, size_t start)
{
	if (writer->file->failed)
		return;
	size_t words = (writer->file->bytes.count - start + WORD_SIZE - 1) / WORD_SIZE;
	uint32_t length = htole32((uint32_t)words);
	memcpy(writer->file->bytes.items + start - WORD_SIZE, &length, sizeof(length));
}

/* This section alone has no length. */
static void put_summary(struct writer *writer, const struct conv_profile_summary *summary)
{
	put_word(writer, TAG_SUMMARY);
	put_count(writer, summary->sum);
	put_count(writer, summary->largest_count);
	put_count(writer, summary->largest_head_count);
	conv_buffer_append_u64(writer->file, summary->lines);
	conv_buffer_append_u64(writer->file, summary->functions);
	conv_buffer_append_u64(writer->file, CONV_CUTOFF_COUNT);
	for (size_t i = 0; i < CONV_CUTOFF_COUNT; i++) {
		put_word(writer, summary->cutoffs[i].parts_per_million);
		put_count(writer, summary->cutoffs[i].least_count);
		conv_buffer_append_u64(writer->file, summary->cutoffs[i].lines);
	}
}

static void put_name(struct writer *writer, const char *name)
{
	static const char padding[WORD_SIZE];
	size_t size = strlen(name) + 1;
	size_t words = (size + WORD_SIZE - 1) / WORD_SIZE;
	bool is_padded =
		writer->version == CONV_GCOV_PADDED_NAMES || writer->version == CONV_GCOV_LEGACY;
	put_word(writer, is_padded ? words : size);
	conv_buffer_append(writer->file, name, size);
	if (is_padded)
		conv_buffer_append(writer->file, padding, words * WORD_SIZE - size);
	if (writer->version == CONV_GCOV_SUMMARY)
		put_word(writer, UNKNOWN_FILE);
}

static void put_names(struct writer *writer)
{
	size_t start = begin_section(writer, TAG_NAMES);
	if (writer->version == CONV_GCOV_SUMMARY)
		put_word(writer, 0); /* source files */
	put_word(writer, writer->names.names.count + 1);
	put_name(writer, "");
	conv_vector_for_each(name, &writer->names.names)
		put_name(writer, *name);
	end_section(writer, start);
}

static void put_line(struct writer *writer, const struct conv_profile_line *line)
{
	put_location(writer, line->location);
	put_word(writer, line->targets.count);
	put_count(writer, line->count);
	conv_vector_for_each(target, &line->targets) {
		put_word(writer, INDIRECT_CALL_HISTOGRAM);
		conv_buffer_append_u64(writer->file, name_number(writer, target->name));
		put_count(writer, target->count);
	}
}

/* There is no total: the reader adds up the lines. */
static void put_node(struct writer *writer, const struct conv_profile_node *node)
{
	put_word(writer, name_number(writer, node->name));
	put_word(writer, node->lines.count);
	put_word(writer, node->inlinees.count);
	conv_vector_for_each(line, &node->lines)
		put_line(writer, line);
	conv_vector_for_each(inlinee, &node->inlinees) {
		put_location(writer, (*inlinee)->call_site);
		put_node(writer, *inlinee);
	}
}

static void put_functions(struct writer *writer)
{
	size_t start = begin_section(writer, TAG_FUNCTIONS);
	put_word(writer, writer->functions.count);
	conv_vector_for_each(function, &writer->functions) {
		put_count(writer, (*function)->head_count);
		if (writer->version == CONV_GCOV_SUMMARY)
			conv_buffer_append_u64(writer->file, 0); /* when it first ran: unknown */
		put_node(writer, *function);
	}
	end_section(writer, start);
}

/* The section must be there, and gcc requires it to be empty. */
static void put_modules(struct writer *writer)
{
	size_t start = begin_section(writer, TAG_MODULES);
	put_word(writer, 0);
	end_section(writer, start);
}

/* AutoFDO's tools expect it. Each step gets the first cutoff that covers its share. */
static void put_working_set(struct writer *writer, const struct conv_profile_summary *summary)
{
	size_t start = begin_section(writer, TAG_WORKING_SET);
	size_t index = 0;
	for (uint32_t step = 1; step <= WORKING_SET_STEPS; step++) {
		uint32_t share = step * 1000000 / WORKING_SET_STEPS;
		while (index + 1 < CONV_CUTOFF_COUNT &&
		       summary->cutoffs[index].parts_per_million < share)
			index++;
		put_word(writer, summary->cutoffs[index].lines);
		put_count(writer, summary->cutoffs[index].least_count);
	}
	end_section(writer, start);
}

struct conv_error *conv_write_gcov(const struct conv_profile *profile,
				   const struct conv_write_options *options,
				   struct conv_buffer *file)
{
	(void)options;
	assert(profile->gcov_version != 0); /* it was built for gcc */
	CONV_CLEANUP(writer_deinit) struct writer writer = { .file = file,
							     .version = profile->gcov_version };
	struct conv_profile_summary summary;
	CONV_TRY(conv_profile_summarize(profile, &summary));
	CONV_TRY(conv_name_table_fill(&writer.names, profile));
	CONV_TRY(conv_functions_in_file_order(profile, &writer.functions));
	uint64_t largest = CONV_MAX(summary.sum, summary.largest_head_count);
	while ((largest >> writer.dropped_bits) >> SUM_BITS)
		writer.dropped_bits++;

	put_word(&writer, MAGIC);
	put_word(&writer, writer.version);
	put_word(&writer, 0);
	if (writer.version == CONV_GCOV_SUMMARY)
		put_summary(&writer, &summary);
	put_names(&writer);
	put_functions(&writer);
	put_modules(&writer);
	put_working_set(&writer, &summary);
	return conv_buffer_status(file);
}

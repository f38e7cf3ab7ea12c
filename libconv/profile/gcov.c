/* The format of gcc -fauto-profile: tagged sections of little-endian 32- and 64-bit numbers. */
#include "profile/gcov.h"

#include <endian.h>
#include <inttypes.h>

#include "profile/name_table.h"
#include "profile/summary.h"
#include "profile/write.h"

/* gcc then looks the function up by its name alone. */
#define UNKNOWN_FILE UINT32_MAX

enum {
	WORD_SIZE = 4,
	INDIRECT_CALL_HISTOGRAM = 7,
	/* gcc has 61 bits for a count, and adds and multiplies counts without a check. */
	SUM_BITS = 50,
};

/* A top-level function of the file. */
struct entry {
	const struct conv_profile_node *node;
	const char *shared_name; /* if it is one of several namesakes */
	uint32_t file;
};

struct writer {
	struct conv_buffer *file;
	uint32_t version;
	struct conv_name_table names;
	CONV_VECTOR(struct entry) entries;
	struct conv_strings files;
	size_t namesake_count;
	struct conv_table inlined; /* a set of the numbers of names */
	unsigned dropped_bits;	   /* of every count */
};

static void writer_deinit(struct writer *writer)
{
	conv_name_table_deinit(&writer->names);
	conv_vector_deinit(&writer->entries);
	conv_strings_deinit(&writer->files);
	conv_table_deinit(&writer->inlined);
}

size_t conv_gcov_name_length(uint32_t version, const char *symbol)
{
	static const char *const late_suffixes[] = { ".isra.",	   ".constprop.", ".part.",
						     ".lto_priv.", ".cold",	  ".localalias" };
	if (symbol[0] == '\0')
		return 0;
	/* Older readers cut at the first dot, and keep one of the functions that then clash. */
	if (version != CONV_GCOV_SUMMARY)
		return 1 + strcspn(symbol + 1, ".");
	size_t length = strlen(symbol);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(late_suffixes); i++) {
		const char *suffix = strstr(symbol + 1, late_suffixes[i]);
		if (suffix)
			length = CONV_MIN(length, (size_t)(suffix - symbol));
	}
	return length;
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
	put_word(writer, CONV_GCOV_TAG_SUMMARY);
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

static void put_string(struct writer *writer, const char *name)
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
}

static void put_name(struct writer *writer, const char *name, uint32_t file)
{
	put_string(writer, name);
	if (writer->version == CONV_GCOV_SUMMARY)
		put_word(writer, file);
}

/* gcc keeps one file for each name, so namesakes need a suffix that it will remove. */
static struct conv_error *put_namesake(struct writer *writer, const struct entry *entry)
{
	CONV_AUTO_BUFFER struct conv_buffer name = { 0 };
	conv_buffer_format(&name, "%s.lto_priv.%" PRIu32, entry->shared_name, entry->file);
	put_name(writer, conv_buffer_text(&name), entry->file);
	return conv_buffer_status(&name);
}

static struct conv_error *put_names(struct writer *writer)
{
	size_t start = begin_section(writer, CONV_GCOV_TAG_NAMES);
	if (writer->version == CONV_GCOV_SUMMARY)
		put_word(writer, writer->files.all.count);
	conv_vector_for_each(file, &writer->files.all)
		put_string(writer, *file);
	put_word(writer, 1 + writer->names.names.count + writer->namesake_count);
	put_name(writer, "", UNKNOWN_FILE);
	conv_vector_for_each(name, &writer->names.names)
		put_name(writer, *name, UNKNOWN_FILE);
	conv_vector_for_each(entry, &writer->entries) {
		if (entry->shared_name)
			CONV_TRY(put_namesake(writer, entry));
	}
	end_section(writer, start);
	return NULL;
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
static void put_node(struct writer *writer, const struct conv_profile_node *node, size_t name)
{
	put_word(writer, name);
	put_word(writer, node->lines.count);
	put_word(writer, node->inlinees.count);
	conv_vector_for_each(line, &node->lines)
		put_line(writer, line);
	conv_vector_for_each(inlinee, &node->inlinees) {
		put_location(writer, (*inlinee)->call_site);
		put_node(writer, *inlinee, name_number(writer, (*inlinee)->name));
	}
}

static void put_functions(struct writer *writer)
{
	size_t start = begin_section(writer, CONV_GCOV_TAG_FUNCTIONS);
	put_word(writer, writer->entries.count);
	size_t next_namesake = 1 + writer->names.names.count;
	conv_vector_for_each(entry, &writer->entries) {
		const struct conv_profile_node *node = entry->node;
		put_count(writer, node->head_count);
		if (writer->version == CONV_GCOV_SUMMARY)
			conv_buffer_append_u64(writer->file, node->first_run);
		put_node(writer, node,
			 entry->shared_name ? next_namesake++ : name_number(writer, node->name));
	}
	end_section(writer, start);
}

/* The section must be there, and gcc requires it to be empty. */
static void put_modules(struct writer *writer)
{
	size_t start = begin_section(writer, CONV_GCOV_TAG_MODULES);
	put_word(writer, 0);
	end_section(writer, start);
}

/* AutoFDO's tools expect it. Each step gets the first cutoff that covers its share. */
static void put_working_set(struct writer *writer, const struct conv_profile_summary *summary)
{
	size_t start = begin_section(writer, CONV_GCOV_TAG_WORKING_SET);
	size_t index = 0;
	for (uint32_t step = 1; step <= CONV_GCOV_WORKING_SET_STEPS; step++) {
		uint32_t share = step * 1000000 / CONV_GCOV_WORKING_SET_STEPS;
		while (index + 1 < CONV_CUTOFF_COUNT &&
		       summary->cutoffs[index].parts_per_million < share)
			index++;
		put_word(writer, summary->cutoffs[index].lines);
		put_count(writer, summary->cutoffs[index].least_count);
	}
	end_section(writer, start);
}

/* False if out of memory. */
static bool note_inlinees(struct writer *writer, const struct conv_profile_node *node)
{
	conv_vector_for_each(inlinee, &node->inlinees) {
		if (!conv_table_set(&writer->inlined, conv_strings_number((*inlinee)->name), 1) ||
		    !note_inlinees(writer, *inlinee))
			return false;
	}
	return true;
}

/*
 * gcc adds the counts of a copy that it does not inline again to those of the function, but drops
 * them if the two names have different files. So only functions that were never inlined get one,
 * and only if they need it.
 */
static bool goes_by_file(const struct writer *writer, const struct conv_profile_node *function)
{
	return writer->version == CONV_GCOV_SUMMARY && function->namesakes &&
	       !function->has_counts_without_file &&
	       !conv_table_get(&writer->inlined, conv_strings_number(function->name)) &&
	       !conv_table_get(&writer->inlined,
			       conv_strings_number(function->namesakes->described_name));
}

/* These two give false if out of memory. */
static bool add_namesake(struct writer *writer, const struct conv_profile_node *node,
			 const char *name, const char *file)
{
	file = conv_strings_intern(&writer->files, file, strlen(file));
	writer->namesake_count++;
	return file && conv_vector_push(&writer->entries,
					(struct entry){ node, name, conv_strings_number(file) });
}

static bool add_entries(struct writer *writer, const struct conv_profile_node *function)
{
	if (!goes_by_file(writer, function))
		return conv_vector_push(&writer->entries, (struct entry){ .node = function });
	if (!add_namesake(writer, function, function->name, CONV_GCOV_ANY_FILE))
		return false;
	conv_vector_for_each(namesake, &function->namesakes->by_file) {
		if (!add_namesake(writer, *namesake, function->name, (*namesake)->name))
			return false;
	}
	return true;
}

static struct conv_error *list_entries(struct writer *writer, const struct conv_profile *profile)
{
	CONV_AUTO_VECTOR struct conv_profile_nodes functions = { 0 };
	CONV_TRY(conv_functions_in_file_order(profile, &functions));
	conv_vector_for_each(function, &functions) {
		if (writer->version == CONV_GCOV_SUMMARY && !note_inlinees(writer, *function))
			return conv_error_no_memory();
	}
	conv_vector_for_each(function, &functions) {
		if (!add_entries(writer, *function))
			return conv_error_no_memory();
	}
	return NULL;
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
	CONV_TRY(list_entries(&writer, profile));
	uint64_t largest = CONV_MAX(summary.sum, summary.largest_head_count);
	while ((largest >> writer.dropped_bits) >> SUM_BITS)
		writer.dropped_bits++;

	put_word(&writer, CONV_GCOV_MAGIC);
	put_word(&writer, writer.version);
	put_word(&writer, 0);
	if (writer.version == CONV_GCOV_SUMMARY)
		put_summary(&writer, &summary);
	CONV_TRY(put_names(&writer));
	put_functions(&writer);
	put_modules(&writer);
	put_working_set(&writer, &summary);
	return conv_buffer_status(file);
}

/* Finds the parts of a binary profile: in a table of sections, or one after the other. */
#include <inttypes.h>
#include <zlib.h>

#include "profile/binary_format.h"
#include "profile/decoder.h"
#include "profile/loading.h"
#include "profile/read.h"

enum {
	SECTIONS_MAX = 64,
	DEFLATE_RATIO_MAX = 1032,
};

struct section {
	uint64_t type;
	uint64_t flags;
	struct conv_cursor bytes;
};

struct sections {
	struct section items[SECTIONS_MAX];
	size_t count;
};

bool conv_is_binary_profile(struct conv_cursor head)
{
	return conv_decode_number(&head) >> 8 == CONV_PROFILE_MAGIC >> 8;
}

bool conv_starts_as_extbinary(struct conv_cursor head)
{
	return conv_decode_number(&head) == (CONV_PROFILE_MAGIC | CONV_LAYOUT_EXTENSIBLE);
}

static struct conv_error *read_section_table(struct conv_profile_decoder *decoder,
					     struct conv_cursor file, struct sections *sections)
{
	struct conv_cursor *table = &decoder->bytes;
	uint64_t count = conv_cursor_u64(table);
	if (table->overrun || count > SECTIONS_MAX)
		return conv_profile_damaged(decoder, "section table");
	while (sections->count < count) {
		struct section *section = &sections->items[sections->count++];
		section->type = conv_cursor_u64(table);
		section->flags = conv_cursor_u64(table);
		struct conv_cursor start = conv_cursor_at(file, conv_cursor_u64(table));
		section->bytes = conv_cursor_split(&start, conv_cursor_u64(table));
		if (table->overrun || section->bytes.overrun)
			return conv_error_create(
				CONV_TRUNCATED,
				"%s: ends at byte %zu, before its section %zu does; "
				"copy or make it again",
				decoder->file_name, file.left, sections->count);
	}
	return NULL;
}

/* A flag may change the layout of its section, so one that is not known cannot be passed over. */
static uint64_t known_flags(uint64_t type)
{
	/* The second marks the functions without inlinees, in the split layout. */
	const uint64_t common = CONV_SECTION_COMPRESSED | CONV_SECTION_FLAT;
	switch (type) {
	case CONV_SECTION_SUMMARY:
		return common | CONV_SUMMARY_PARTIAL | CONV_SUMMARY_CONTEXTS |
		       CONV_SUMMARY_FLOW_SENSITIVE | CONV_SUMMARY_PRE_INLINED |
		       CONV_SUMMARY_VTABLES;
	case CONV_SECTION_NAMES:
		return common | CONV_NAMES_HASHED | CONV_NAMES_FIXED_WIDTH |
		       CONV_NAMES_UNIQUE_SUFFIX;
	case CONV_SECTION_SYMBOLS:
		return common | CONV_SYMBOLS_HASHED;
	case CONV_SECTION_METADATA:
		return common | CONV_METADATA_CHECKSUMS | CONV_METADATA_ATTRIBUTES;
	case CONV_SECTION_CONTEXTS:
	case CONV_SECTION_FUNCTIONS:
		return common;
	default:
		return UINT64_MAX; /* the section is not read */
	}
}

static struct conv_error *check_flags(const struct conv_profile_decoder *decoder,
				      const struct sections *sections)
{
	for (size_t i = 0; i < sections->count; i++) {
		const struct section *section = &sections->items[i];
		uint64_t unknown = section->flags & ~known_flags(section->type);
		if (unknown && section->bytes.left > 0)
			return conv_error_create(
				CONV_UNSUPPORTED,
				"%s: its section %zu has the flags %#" PRIx64
				", which hwpgo does not "
				"know; turn it into text with `llvm-profdata merge --sample --text`",
				decoder->file_name, i + 1, unknown);
	}
	return NULL;
}

static uint64_t plain_size(struct section section)
{
	return section.flags & CONV_SECTION_COMPRESSED ? conv_decode_number(&section.bytes)
						       : section.bytes.left;
}

/* The sections are judged together, before any is inflated. */
static struct conv_error *check_sizes(const struct conv_profile_decoder *decoder,
				      const struct sections *sections, uint64_t file_size)
{
	uint64_t stored = 0;
	uint64_t plain = 0;
	for (size_t i = 0; i < sections->count; i++) {
		stored += sections->items[i].bytes.left;
		conv_accumulate(&plain, plain_size(sections->items[i]));
	}
	if (stored > file_size)
		return conv_profile_damaged(decoder, "section table");
	if (plain / DEFLATE_RATIO_MAX > file_size)
		return conv_profile_damaged(decoder, "compressed data");
	if (plain >
	    file_size * CONV_INFLATION_RATIO_MAX + ((uint64_t)CONV_INFLATION_ALLOWANCE_MIB << 20))
		return conv_profile_past_limit(decoder->file_name, CONV_LIMIT_OF_INFLATION);
	if (plain > (uint64_t)CONV_PROFILE_MAX_GIB << 30)
		return conv_profile_past_limit(decoder->file_name, CONV_LIMIT_OF_SIZE);
	return NULL;
}

/* Points the decoder at the inflated bytes, which the caller frees. */
static struct conv_error *inflate_part(struct conv_profile_decoder *decoder, uint8_t **plain)
{
	uLongf size = conv_decode_number(&decoder->bytes);
	struct conv_cursor packed =
		conv_cursor_split(&decoder->bytes, conv_decode_number(&decoder->bytes));
	if (packed.overrun)
		return conv_profile_damaged(decoder, "compressed data");
	*plain = malloc(size + 1);
	int outcome = *plain ? uncompress(*plain, &size, packed.next, packed.left) : Z_MEM_ERROR;
	if (outcome == Z_MEM_ERROR)
		return conv_error_no_memory();
	if (outcome != Z_OK)
		return conv_profile_damaged(decoder, "compressed data");
	decoder->bytes = conv_cursor_over(*plain, size);
	return NULL;
}

static struct conv_error *read_summary(struct conv_profile_decoder *decoder, uint64_t flags)
{
	struct conv_profile *profile = decoder->profile;
	profile->was_compressed = (flags & CONV_SECTION_COMPRESSED) != 0;
	profile->partial = (flags & CONV_SUMMARY_PARTIAL) != 0;
	profile->context_sensitive = (flags & CONV_SUMMARY_CONTEXTS) != 0;
	profile->flow_sensitive = (flags & CONV_SUMMARY_FLOW_SENSITIVE) != 0;
	profile->pre_inlined = (flags & CONV_SUMMARY_PRE_INLINED) != 0;
	decoder->has_vtables = (flags & CONV_SUMMARY_VTABLES) != 0;
	return conv_skip_summary(decoder);
}

static struct conv_error *read_section(struct conv_profile_decoder *decoder,
				       const struct section *section)
{
	if (section->bytes.left == 0)
		return NULL;
	decoder->bytes = section->bytes;
	CONV_AUTO_FREE uint8_t *plain = NULL;
	if (section->flags & CONV_SECTION_COMPRESSED)
		CONV_TRY(inflate_part(decoder, &plain));
	switch (section->type) {
	case CONV_SECTION_SUMMARY:
		return read_summary(decoder, section->flags);
	case CONV_SECTION_NAMES:
		return conv_decode_names(decoder, section->flags);
	case CONV_SECTION_CONTEXTS:
		return conv_decode_contexts(decoder);
	case CONV_SECTION_FUNCTIONS:
		return conv_decode_functions(decoder);
	case CONV_SECTION_SYMBOLS:
		return section->flags & CONV_SYMBOLS_HASHED ? NULL : conv_decode_symbols(decoder);
	case CONV_SECTION_METADATA:
		return conv_decode_metadata(decoder, section->flags);
	default:
		return NULL;
	}
}

/* The split layout has two sections of some types. */
static struct conv_error *read_sections(struct conv_profile_decoder *decoder,
					const struct sections *sections,
					enum conv_section_type type)
{
	for (size_t i = 0; i < sections->count; i++) {
		if (sections->items[i].type == type)
			CONV_TRY(read_section(decoder, &sections->items[i]));
	}
	return NULL;
}

static bool has_section(const struct sections *sections, enum conv_section_type type)
{
	for (size_t i = 0; i < sections->count; i++) {
		if (sections->items[i].type == type && sections->items[i].bytes.left > 0)
			return true;
	}
	return false;
}

static struct conv_error *read_extensible(struct conv_profile_decoder *decoder,
					  const struct conv_profile_file *file)
{
	struct sections sections = { 0 };
	CONV_TRY(read_section_table(decoder, file->bytes, &sections));
	CONV_TRY(check_flags(decoder, &sections));
	CONV_TRY(check_sizes(decoder, &sections, file->bytes.left));
	if (!has_section(&sections, CONV_SECTION_SUMMARY))
		return conv_profile_damaged(decoder, "summary");
	CONV_TRY(read_sections(decoder, &sections, CONV_SECTION_SUMMARY));
	CONV_TRY(read_sections(decoder, &sections, CONV_SECTION_NAMES));
	CONV_TRY(read_sections(decoder, &sections, CONV_SECTION_CONTEXTS));
	CONV_TRY(read_sections(decoder, &sections, CONV_SECTION_FUNCTIONS));
	CONV_TRY(read_sections(decoder, &sections, CONV_SECTION_SYMBOLS));
	CONV_TRY(conv_load_finish(decoder->profile));
	if (decoder->profile->functions.count > 0 && !has_section(&sections, CONV_SECTION_OFFSETS))
		conv_warn(file->log, CONV_DAMAGED,
			  "%s: has no table of function offsets, so clang applies none of it; "
			  "rewrite it with `llvm-profdata merge --sample`",
			  file->name);
	return read_sections(decoder, &sections, CONV_SECTION_METADATA);
}

static struct conv_error *read_plain(struct conv_profile_decoder *decoder,
				     const struct conv_profile_file *file, bool is_compact)
{
	CONV_TRY(conv_skip_summary(decoder));
	CONV_TRY(conv_decode_names(decoder, is_compact ? CONV_NAMES_HASHED : 0));
	if (is_compact) {
		/* A table of offsets follows the functions. */
		uint64_t end = conv_cursor_u64(&decoder->bytes);
		uint64_t start = file->bytes.left - decoder->bytes.left;
		decoder->bytes = conv_cursor_split(&decoder->bytes, end - start);
		if (decoder->bytes.overrun)
			return conv_profile_damaged(decoder, "functions");
	}
	CONV_TRY(conv_decode_functions(decoder));
	return conv_load_finish(decoder->profile);
}

struct conv_error *conv_read_binary_profile(const struct conv_profile_file *file,
					    struct conv_profile *profile)
{
	CONV_CLEANUP(conv_profile_decoder_deinit) struct conv_profile_decoder decoder = {
		.file_name = file->name,
		.profile = profile,
		.bytes = file->bytes,
	};
	uint8_t layout = (uint8_t)conv_decode_number(&decoder.bytes);
	uint64_t version = conv_decode_number(&decoder.bytes);
	if (decoder.bytes.overrun)
		return conv_profile_damaged(&decoder, "header");
	profile->format_read = layout == CONV_LAYOUT_PLAIN ? "binary" : "extbinary";
	if (version == CONV_PROFILE_VERSION && layout == CONV_LAYOUT_EXTENSIBLE)
		return read_extensible(&decoder, file);
	if (version == CONV_PROFILE_VERSION &&
	    (layout == CONV_LAYOUT_PLAIN || layout == CONV_LAYOUT_COMPACT))
		return read_plain(&decoder, file, layout == CONV_LAYOUT_COMPACT);
	return conv_error_create(CONV_UNSUPPORTED,
				 "%s: is a sample profile of version %" PRIu64 " and layout %u, "
				 "which hwpgo does not know; turn it into text with "
				 "`llvm-profdata merge --sample --text`",
				 file->name, version, layout);
}

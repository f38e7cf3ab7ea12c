/* Sample profiles: whatever is read goes through every writer, and is read back. */
#include <ctype.h>

#include "profile/context.h"
#include "profile/gcov.h"
#include "profile/name_table.h"
#include "profile/read.h"
#include "profile/write.h"
#include "session/input.h"
#include "support/fuzz.h"

/* What a profile says, whatever its order and whether or not its names are hashed. */
struct meaning {
	const struct conv_profile *profile;
	uint64_t digest;
	bool is_unusual; /* it has something that no compiler makes, and that a format may change */
};

static uint64_t mix(uint64_t digest, uint64_t value)
{
	digest = (digest ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
	return digest ^ digest >> 29;
}

static uint64_t mix_name(struct meaning *meaning, uint64_t digest, const char *start, size_t length)
{
	CONV_AUTO_FREE char *name = strndup(start, length);
	if (!name)
		abort();
	uint64_t hash;
	bool is_usual = meaning->profile->hashed_names ? conv_name_is_hash(name, length, &hash)
						       : length > 0 && !isdigit((uint8_t)*name);
	for (const char *next = name; *next; next++)
		is_usual &= isalnum((uint8_t)*next) || strchr("_.$", *next);
	meaning->is_unusual |= !is_usual;
	return mix(digest, conv_profile_name_hash(meaning->profile, name));
}

static uint64_t mix_location(struct meaning *meaning, uint64_t digest, struct conv_location place)
{
	meaning->is_unusual |= place.line_offset > UINT16_MAX;
	return mix(mix(digest, place.line_offset), place.discriminator);
}

static void add_node(struct meaning *meaning, uint64_t path, const struct conv_profile_node *node)
{
	uint64_t checksum = meaning->profile->probe_based ? node->checksum : 0;
	meaning->digest += mix(mix(mix(path, node->total), node->head_count), checksum);
	conv_vector_for_each(line, &node->lines) {
		uint64_t place = mix_location(meaning, path, line->location);
		meaning->digest += mix(place, line->count);
		conv_vector_for_each(call, &line->targets) {
			uint64_t target = mix_name(meaning, place, call->name, strlen(call->name));
			meaning->digest += mix(target, call->count);
		}
	}
	conv_vector_for_each(inlinee, &node->inlinees) {
		const char *name = (*inlinee)->name;
		uint64_t place = mix_location(meaning, path, (*inlinee)->call_site);
		add_node(meaning, mix_name(meaning, place, name, strlen(name)), *inlinee);
	}
}

static uint64_t digest_context(struct meaning *meaning, const char *context)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct conv_context_frame) frames = { 0 };
	struct conv_context_frame frame;
	uint64_t digest = 0;
	for (const char *rest = context; conv_context_next(&rest, &frame);) {
		digest = mix_name(meaning, digest, frame.name, frame.name_length);
		digest = mix_location(meaning, digest, frame.call_site);
		if (!conv_vector_push(&frames, frame))
			abort();
	}
	/* Two spellings of one context would become one function. */
	CONV_AUTO_BUFFER struct conv_buffer spelling = { 0 };
	conv_context_format(&spelling, frames.items, frames.count);
	meaning->is_unusual |= strcmp(conv_buffer_text(&spelling), context) != 0;
	return digest;
}

static struct meaning meaning_of(const struct conv_profile *profile)
{
	struct meaning meaning = { profile, .is_unusual = profile->functions.count == 0 };
	conv_vector_for_each(function, &profile->functions) {
		const char *name = (*function)->name;
		bool is_context = profile->context_sensitive;
		add_node(&meaning,
			 is_context ? digest_context(&meaning, name)
				    : mix_name(&meaning, 0, name, strlen(name)),
			 *function);
		/* The binary formats have no place for the checksum of a context's inlinee. */
		meaning.is_unusual |= is_context && (*function)->inlinees.count > 0;
	}
	conv_vector_for_each(name, &profile->names.all)
		meaning.is_unusual |= strchr(*name, '\n') != NULL;
	return meaning;
}

static struct conv_error *read_profile(const char *path, const struct conv_log *log,
				       struct conv_profile *profile)
{
	CONV_CLEANUP(conv_input_deinit) struct conv_input input = { 0 };
	CONV_TRY(conv_input_open(&input, path, CONV_EXPECT_PROFILE));
	return conv_profile_read_stream(input.stream, log, profile);
}

static bool load(const void *bytes, size_t size, struct conv_profile *profile)
{
	return fuzz_succeeded(read_profile(fuzz_file(bytes, size), &fuzz_log, profile));
}

static void round_trip(const struct meaning *meaning, conv_profile_writer *format,
		       struct conv_write_options options)
{
	CONV_AUTO_BUFFER struct conv_buffer file = { 0 };
	if (!fuzz_succeeded(format(meaning->profile, &options, &file))) {
		if (!meaning->is_unusual && format != conv_write_binary)
			abort();
		return;
	}
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile again = { 0 };
	bool is_read = load(file.bytes.items, file.bytes.count, &again);
	if (!is_read && format != conv_write_text)
		abort();
	if (!meaning->is_unusual && (!is_read || meaning_of(&again).digest != meaning->digest))
		abort();
}

static bool has_small_counts(const struct conv_profile *profile)
{
	uint64_t sum = 0;
	conv_vector_for_each(function, &profile->functions) {
		conv_accumulate(&sum, (*function)->total);
		conv_accumulate(&sum, (*function)->head_count);
	}
	return sum <= UINT32_MAX;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile profile = { 0 };
	if (!load(bytes, size, &profile))
		return 0;
	struct meaning meaning = meaning_of(&profile);
	round_trip(&meaning, conv_write_text, (struct conv_write_options){ 0 });
	round_trip(&meaning, conv_write_binary, (struct conv_write_options){ 0 });
	round_trip(&meaning, conv_write_extbinary, (struct conv_write_options){ 0 });
	/* Compressing is slow, so the size picks one way. */
	round_trip(&meaning, conv_write_extbinary,
		   (struct conv_write_options){ .hash_names = size % 4, .compress = size % 4 < 2 });

	/* gcc's format has no totals, cuts names and scales huge counts, so others may change. */
	bool is_kept = profile.gcov_version != 0 && has_small_counts(&profile);
	if (profile.gcov_version == 0)
		profile.gcov_version = CONV_GCOV_PADDED_NAMES + size % CONV_GCOV_SUMMARY;
	CONV_AUTO_BUFFER struct conv_buffer for_gcc = { 0 };
	if (!fuzz_succeeded(conv_write_gcov(&profile, NULL, &for_gcc)))
		return 0;
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile again = { 0 };
	bool is_read = load(for_gcc.bytes.items, for_gcc.bytes.count, &again);
	if (is_kept && (!is_read || meaning_of(&again).digest != meaning.digest))
		abort();
	return 0;
}

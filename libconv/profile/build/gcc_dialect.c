#include "profile/build/gcc_dialect.h"

#include <ctype.h>
#include <inttypes.h>

#include "profile/gcov.h"

enum {
	NOT_GCC = 0,
	FIRST_WITH_PLAIN_NAMES = 12,
	FIRST_WITH_DISCRIMINATORS = 13,
	FIRST_WITH_SUMMARY = 16,
	FIRST_WITH_LAYERS = 16,
	RELEASE_LIMIT = 100,

	BASE_BITS = 8,
	MULTIPLICITY_BITS = 7,
};

/* As in "GNU C++17 12.2.0 -O2", or "GNU GIMPLE 12.2.0" after link-time optimization. */
static unsigned release_named_by(const char *producer)
{
	if (!conv_starts_with(producer, "GNU ") || conv_starts_with(producer, "GNU AS "))
		return NOT_GCC;
	const char *version = strchr(producer + strlen("GNU "), ' ');
	unsigned long release = version ? strtoul(version, NULL, 10) : NOT_GCC;
	return release < RELEASE_LIMIT ? (unsigned)release : NOT_GCC;
}

/* A static library from another compiler must not decide, so the counts vote. */
static struct conv_error *find_release(struct conv_debuginfo *debuginfo,
				       const struct conv_runs *runs, unsigned *ret)
{
	uint64_t votes[RELEASE_LIMIT] = { 0 };
	conv_vector_for_each(run, runs) {
		const char *producer;
		CONV_TRY(conv_debuginfo_producer_at(debuginfo, run->start, &producer));
		unsigned release = release_named_by(producer);
		if (release != NOT_GCC)
			conv_accumulate(&votes[release], run->count);
	}
	*ret = NOT_GCC;
	for (unsigned release = 0; release < RELEASE_LIMIT; release++) {
		if (votes[release] > votes[*ret])
			*ret = release;
	}
	return NULL;
}

static uint32_t version_read_by(unsigned release)
{
	if (release >= FIRST_WITH_SUMMARY)
		return CONV_GCOV_SUMMARY;
	if (release >= FIRST_WITH_PLAIN_NAMES || release == NOT_GCC)
		return CONV_GCOV_PLAIN_NAMES;
	return CONV_GCOV_PADDED_NAMES;
}

static enum conv_gcc_discriminators discriminators_for(unsigned release, uint32_t version)
{
	/* The older readers keep only the last of a line's entries. */
	if (release < FIRST_WITH_DISCRIMINATORS || version == CONV_GCOV_PADDED_NAMES)
		return CONV_GCC_IGNORES_DISCRIMINATORS;
	return release < FIRST_WITH_LAYERS ? CONV_GCC_PLAIN_DISCRIMINATORS
					   : CONV_GCC_LAYERED_DISCRIMINATORS;
}

struct conv_error *conv_gcc_choose_dialect(const struct conv_image *image,
					   struct conv_debuginfo *debuginfo,
					   const struct conv_runs *runs,
					   const struct conv_build_options *options,
					   struct conv_gcc_dialect *ret)
{
	unsigned release;
	CONV_TRY(find_release(debuginfo, runs, &release));
	uint32_t fitting = version_read_by(release);
	uint32_t version = options->gcov_version ? options->gcov_version : fitting;
	*ret = (struct conv_gcc_dialect){ version, discriminators_for(release, version),
					  release == NOT_GCC ? 0 : fitting };
	if (release == NOT_GCC && runs->count > 0)
		conv_warn(options->log, CONV_WEAK_PROFILE,
			  "%s: the sampled code is not from gcc, so the profile (gcov version "
			  "%" PRIu32 ") will fit gcc's code only in part; record a build by the "
			  "gcc that is to read it",
			  conv_image_path(image), version);
	if (release != NOT_GCC && version != fitting)
		conv_warn(options->log, CONV_UNSUPPORTED,
			  "%s: was built by GCC %u, which reads only gcov version %" PRIu32
			  "; leave out {gcov_version} unless the profile is for another release",
			  conv_image_path(image), release, fitting);
	return NULL;
}

/* In a mangled name, a number is the length of an identifier, except as in S1_, A4_ and Li4E. */
static char *skip_number(char *number)
{
	char *end;
	size_t value = strtoul(number, &end, 10);
	bool is_index = strchr("STA", number[-1]) && *end == '_';
	bool is_literal = number[-2] == 'L' && islower((unsigned char)number[-1]);
	return is_index || is_literal ? end : end + strnlen(end, value);
}

void conv_gcc_name_body(char *name)
{
	if (!conv_starts_with(name, "_Z"))
		return;
	for (char *next = name + strlen("_Z"); *next;) {
		bool is_inherited = conv_starts_with(next, "CI4");
		if (is_inherited || conv_starts_with(next, "C4") || conv_starts_with(next, "D4")) {
			*strchr(next, '4') = '2';
			return;
		}
		next = isdigit((unsigned char)*next) ? skip_number(next) : next + 1;
	}
}

/*
 * An inlined constructor or destructor is named C4 or D4, for all its variants. Older readers look
 * for just that, but that of version 3 wants the variant with the body, C2 or D2.
 */
void conv_gcc_rename_inlinee(struct conv_gcc_dialect dialect, char *name)
{
	if (dialect.gcov_version == CONV_GCOV_SUMMARY)
		conv_gcc_name_body(name);
}

struct conv_location conv_gcc_location(struct conv_gcc_dialect dialect, struct conv_location raw)
{
	if (dialect.discriminators == CONV_GCC_LAYERED_DISCRIMINATORS)
		raw.discriminator &= (1U << BASE_BITS) - 1;
	/* gcc joins the two in 32 bits, and lets a large discriminator spill into the offset. */
	return (struct conv_location){ raw.line_offset | raw.discriminator >> 16,
				       raw.discriminator & UINT16_MAX };
}

uint32_t conv_gcc_multiplicity(struct conv_gcc_dialect dialect, struct conv_location raw)
{
	if (dialect.discriminators != CONV_GCC_LAYERED_DISCRIMINATORS)
		return 1;
	uint32_t multiplicity = (raw.discriminator >> BASE_BITS) & ((1U << MULTIPLICITY_BITS) - 1);
	return multiplicity ? multiplicity : 1;
}

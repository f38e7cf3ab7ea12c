#include "profile/build/keys.h"

/* Removes `marker` and what follows it, provided that the marker ends at the last dot. */
static size_t length_without(const char *name, size_t length, const char *marker)
{
	const char *dot = memrchr(name, '.', length);
	size_t through_dot = dot ? (size_t)(dot - name) + 1 : 0;
	size_t marker_length = strlen(marker);
	if (through_dot <= marker_length ||
	    memcmp(name + through_dot - marker_length, marker, marker_length) != 0)
		return length;
	return through_dot - marker_length;
}

size_t conv_canonical_length(const char *name)
{
	return length_without(name, length_without(name, strlen(name), ".llvm."), ".part.");
}

/* A discriminator packs components from bit 0 upward, each in 1, 7 or 14 bits. */
enum {
	COMPONENT_IS_ZERO = 1 << 0,
	COMPONENT_IS_WIDE = 1 << 6,
	PROBE_MARK = 7,
	PROBE_HAS_BASE = 1 << 28,
};

static uint32_t bits(uint32_t value, unsigned first, unsigned count)
{
	return (value >> first) & ((1U << count) - 1);
}

static uint32_t take_component(uint32_t *encoded)
{
	uint32_t component = *encoded;
	if (component & COMPONENT_IS_ZERO) {
		*encoded >>= 1;
		return 0;
	}
	if (!(component & COMPONENT_IS_WIDE)) {
		*encoded >>= 7;
		return bits(component, 1, 5);
	}
	*encoded >>= 14;
	return bits(component, 1, 5) | bits(component, 7, 7) << 5;
}

uint32_t conv_base_discriminator(uint32_t encoded)
{
	if ((encoded & PROBE_MARK) == PROBE_MARK)
		return encoded & PROBE_HAS_BASE ? bits(encoded, 16, 3) : bits(encoded, 3, 16);
	return take_component(&encoded);
}

uint32_t conv_duplication_factor(uint32_t encoded)
{
	take_component(&encoded);
	uint32_t factor = take_component(&encoded);
	return factor ? factor : 1;
}

uint32_t conv_probe_index(uint32_t encoded)
{
	return bits(encoded, 3, encoded & PROBE_HAS_BASE ? 13 : 16);
}

struct conv_location conv_frame_location(const struct conv_frame *frame,
					 bool keeps_whole_discriminator)
{
	/* Line 0 and lines above the declaration wrap round, as they do in the compiler. */
	struct conv_location location = { (frame->line - frame->declaration_line) & UINT16_MAX,
					  frame->discriminator };
	if (!keeps_whole_discriminator)
		location.discriminator = conv_base_discriminator(frame->discriminator);
	return location;
}

struct conv_error *conv_add_call_to(struct conv_profile *profile, struct conv_profile_node *caller,
				    struct conv_location location, const char *callee,
				    uint64_t count)
{
	const char *name =
		conv_strings_intern(&profile->names, callee, conv_canonical_length(callee));
	struct conv_profile_line *line = conv_profile_line(caller, location);
	if (!name || !line)
		return conv_error_no_memory();
	return conv_profile_add_call_target(profile, line, name, count);
}

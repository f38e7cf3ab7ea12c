/* Where in the source the functions of a profile are, by a binary's debug info. */
#ifndef CONV_ANALYSIS_REPORT_PLACES_H
#define CONV_ANALYSIS_REPORT_PLACES_H

#include "binary/debuginfo/debuginfo.h"
#include "profile/profile.h"

struct conv_place {
	const char *symbol; /* in full, even if the profile has only its hash */
	const char *file;   /* NULL if unknown; equal paths are equal pointers */
	uint32_t line;	    /* that the profile's offsets count from */
};

/* For tables of lines. `file` comes from a set of strings. */
static inline uint64_t conv_file_line_key(const char *file, uint32_t line)
{
	return (uint64_t)conv_strings_number(file) << 32 | line;
}

/* Zeroed, it knows no place. */
struct conv_places {
	CONV_VECTOR(struct conv_place) all;
	struct conv_table by_names;
	struct conv_strings texts;
};

void conv_places_deinit(struct conv_places *places);

/* Adds the places that one binary knows. Those that an earlier one gave stay. */
struct conv_error *conv_places_find(struct conv_places *places, const struct conv_profile *profile,
				    const struct conv_image *image,
				    struct conv_debuginfo *debuginfo);

/*
 * The place of a node within a top-level function, or NULL. Local functions of several files may
 * share a name, so the same name can have other places in other functions.
 */
const struct conv_place *conv_place_of(const struct conv_places *places,
				       const struct conv_profile_node *function,
				       const struct conv_profile_node *node);

#endif

/* The names that a binary profile uses, numbered in sorted order. */
#ifndef CONV_PROFILE_NAME_TABLE_H
#define CONV_PROFILE_NAME_TABLE_H

#include "base/guid.h"
#include "profile/context.h"

/* A zeroed table is empty. */
struct conv_name_table {
	CONV_VECTOR(const char *) names;
	CONV_VECTOR(const char *) contexts; /* numbered apart from the names */
	uint32_t *index_by_number;	    /* by the name's or context's number in the profile */
	struct conv_strings frame_names;    /* those that the profile has only within contexts */
};

void conv_name_table_deinit(struct conv_name_table *table);

/* Takes every function, frame, inlinee and call target. The profile must outlive the table. */
struct conv_error *conv_name_table_fill(struct conv_name_table *table,
					const struct conv_profile *profile);

/* `name` is one of the profile's own pointers: a name or a context. */
static inline uint32_t conv_name_index(const struct conv_name_table *table, const char *name)
{
	return table->index_by_number[conv_strings_number(name)];
}

uint32_t conv_frame_name_index(const struct conv_name_table *table,
			       const struct conv_context_frame *frame);

/* The GUID that one of the profile's names stands for, whether or not they are hashed. */
uint64_t conv_profile_name_hash(const struct conv_profile *profile, const char *name);

/* Whether a name is a hash in decimal. */
bool conv_name_is_hash(const char *name, size_t length, uint64_t *hash);

#endif

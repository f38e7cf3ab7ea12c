/* The names that a binary profile uses, numbered in sorted order. */
#ifndef CONV_PROFILE_NAME_TABLE_H
#define CONV_PROFILE_NAME_TABLE_H

#include "profile/profile.h"

/* A zeroed table is empty. */
struct conv_name_table {
	CONV_VECTOR(const char *) names;
	uint32_t *index_by_number; /* by the name's number in the profile */
};

void conv_name_table_deinit(struct conv_name_table *table);

/* Takes every function, inlinee and call target. The profile must outlive the table. */
struct conv_error *conv_name_table_fill(struct conv_name_table *table,
					const struct conv_profile *profile);

/* `name` is one of the profile's own pointers. */
static inline uint32_t conv_name_index(const struct conv_name_table *table, const char *name)
{
	return table->index_by_number[conv_strings_number(name)];
}

/* LLVM's GUID of a function: the first 8 bytes of the MD5 of its name, little-endian. */
uint64_t conv_name_hash(const char *name);

#endif

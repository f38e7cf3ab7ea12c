/* The versions of the file that gcc -fauto-profile reads. A release refuses all but its own. */
#ifndef CONV_PROFILE_GCOV_H
#define CONV_PROFILE_GCOV_H

#include "base/util.h"

#define CONV_GCOV_MAGIC 0x67636461U
#define CONV_GCOV_TAG_SUMMARY 0xa8000000U
#define CONV_GCOV_TAG_NAMES 0xaa000000U
#define CONV_GCOV_TAG_FUNCTIONS 0xac000000U
#define CONV_GCOV_TAG_MODULES 0xae000000U
#define CONV_GCOV_TAG_WORKING_SET 0xaf000000U

/*
 * The first source file, which no source has. Its entries repeat the counts of a name's other
 * entries as a sum. gcc falls back on that when it finds none for a function's own file.
 */
#define CONV_GCOV_ANY_FILE "*"

enum {
	CONV_GCOV_WORKING_SET_STEPS = 128
};

enum {
	CONV_GCOV_PADDED_NAMES = 1, /* up to GCC 11 */
	CONV_GCOV_PLAIN_NAMES = 2,  /* GCC 12 to 15 */
	CONV_GCOV_SUMMARY = 3,	    /* from GCC 16 */
	/* Laid out like version 1, for Google's GCC 4.7. llvm-profdata reads no other. */
	CONV_GCOV_LEGACY = 0x3430372a,
};

static inline bool conv_is_gcov_version(uint64_t version)
{
	return (version >= CONV_GCOV_PADDED_NAMES && version <= CONV_GCOV_SUMMARY) ||
	       version == CONV_GCOV_LEGACY;
}

/* How much of a symbol names the function, to the gcc that reads this version. */
size_t conv_gcov_name_length(uint32_t version, const char *symbol);

#endif

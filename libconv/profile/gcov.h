/* The versions of the file that gcc -fauto-profile reads. A release refuses all but its own. */
#ifndef CONV_PROFILE_GCOV_H
#define CONV_PROFILE_GCOV_H

#include "base/util.h"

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

#endif

/* Decides which modules of a recording are the user's binary. */
#ifndef CONV_BINARY_MATCH_H
#define CONV_BINARY_MATCH_H

#include "binary/image/image.h"
#include "counts/set.h"
#include "counts/shift.h"

struct conv_match_options {
	bool ignore_build_id;
	bool is_kernel; /* even if its symbols do not say so */
	/* The binary's paths in the recording, if the user gave them. */
	const char *const *module_paths;
	size_t module_path_count;
	/*
	 * NULL, or for each module the binary that has it (owners.h).
	 * Others' modules never match.
	 */
	const char *const *owners;
};

/* Weakest first. */
enum conv_match {
	CONV_MATCH_NONE,
	CONV_MATCH_OTHER_BUILD, /* has the binary's name, and must not be used */
	CONV_MATCH_NAME,	/* by file name alone, or by how its samples fit */
	CONV_MATCH_PATH,
	CONV_MATCH_BUILD_ID,
};

static inline bool conv_match_is_binary(enum conv_match match)
{
	return match >= CONV_MATCH_NAME;
}

/*
 * Fills one verdict per module: by build id, else by path, else by file name. Fails if only other
 * builds are there or if a name fits several files; finding nothing is no failure.
 */
struct conv_error *conv_match_binary(const struct conv_image *image,
				     const struct conv_module_identity *modules, size_t count,
				     const struct conv_match_options *options,
				     enum conv_match *matches);

/*
 * The same for the modules of a set, whose counts also show code that runs under another name.
 * `shifts`, unless it is NULL, get where each module's counts lie in the binary.
 */
struct conv_error *conv_place_set(const struct conv_count_set *set, const struct conv_image *image,
				  const struct conv_match_options *options,
				  enum conv_match *matches, struct conv_shift *shifts);

/* Names each of the options' paths that the set lacks: a misspelled one would lose its samples. */
void conv_warn_of_absent_modules(const struct conv_count_set *set, const struct conv_image *image,
				 const struct conv_match_options *options,
				 const struct conv_log *log);

#endif

/*
 * Where clang looks for the counts of the functions that it makes or renames itself. It applies a
 * profile before it optimizes, and cuts the name of each function at the first dot to find them.
 *
 * If that gives several functions of a file one name, it visits only those that the profile calls
 * by their full names. Whether it visits the one without a dot is up to the order of a hash table.
 */
#ifndef CONV_PROFILE_BUILD_LOOKUP_H
#define CONV_PROFILE_BUILD_LOOKUP_H

#include "profile/profile.h"

#define CONV_UNIQUE_SUFFIX ".__uniq."

/* Follows the name of a function or region whose place in the profile a hotter one has. */
#define CONV_DISPLACED_SUFFIX ".displaced"

/* Of the calls, with a count of 0, that make clang visit a function. No code has this location. */
#define CONV_ROLL_CALL ((struct conv_location){ UINT16_MAX, 4095 })

/* The length of the name that clang looks a function up by. 0 if it has none, as an OpenMP task. */
size_t conv_lookup_length(const char *name);

/* Whether clang finds a top-level function of a profile. */
static inline bool conv_is_looked_up(const char *name)
{
	return name[conv_lookup_length(name)] == '\0';
}

/* What to do about a function that it does not find, or may not visit. */
const char *conv_lookup_remedy(const char *name);

bool conv_resumes_coroutine(const char *caller, const char *callee);

/* The helper through which a coroutine calls await_suspend. It has no code of its own. */
bool conv_is_await_wrapper(const char *name);

/* Whether the call exists only once coroutines are lowered, which is after the profile's use. */
bool conv_is_late_call(const char *caller, const char *callee);

/* Of an OpenMP construct, or of one of several blocks in a function. */
bool conv_is_outlined_region(const char *name);

/* Of the function that picks a version of another, as for target_clones. */
bool conv_is_resolver(const char *name);

/* With -g, an OpenMP region is a shell that calls a body. Without, it has a shell's name. */
bool conv_is_region_shell(const char *name);
bool conv_is_region_body(const char *name);

/* If hot/cold splitting made the function, the length of the name that it was split from, else 0.
 */
size_t conv_split_origin_length(const char *name);

/* A few instructions that the machine outliner took from several places. They have no lines. */
static inline bool conv_is_machine_outlined(const char *name)
{
	return conv_starts_with(name, "OUTLINED_FUNCTION_");
}

#endif

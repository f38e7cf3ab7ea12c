/*
 * Filling an empty profile from input in any order: everything is appended, and sorted once at the
 * end. Names are strings of `profile->names`, or NULL if there was no memory for them.
 */
#ifndef CONV_PROFILE_LOADING_H
#define CONV_PROFILE_LOADING_H

#include "profile/profile.h"

/* Appends to the profile's functions or a node's inlinees. NULL or false if out of memory. */
struct conv_profile_node *conv_load_node(struct conv_profile *profile,
					 struct conv_profile_nodes *siblings, const char *name);
bool conv_load_line(struct conv_profile_node *node, struct conv_location location, uint64_t count);

/* Adds to the line that the node got last. */
bool conv_load_target(struct conv_profile_node *node, const char *name, uint64_t count);

/* Sorts, and adds up what was repeated. Until then the profile can only be deinitialised. */
struct conv_error *conv_load_finish(struct conv_profile *profile);

#endif

/*
 * The binaries that a conversion is about: those named, and on request every one that was sampled.
 */
#ifndef CONV_EMIT_TARGETS_H
#define CONV_EMIT_TARGETS_H

#include "binary/resolver.h"
#include "emit/selection.h"

/* A sampled file that no named binary stands for. */
struct conv_candidate {
	const struct conv_module_identity *identity;
	size_t module; /* its index in the set */
	uint64_t samples;
};

struct conv_candidates CONV_VECTOR_OF(struct conv_candidate);

/*
 * Fills an empty vector with the modules that have no owner, most samples first. Copies of one
 * build are one candidate.
 */
struct conv_error *conv_list_candidates(const struct conv_count_set *set, const char *const *owners,
					struct conv_candidates *candidates);

#endif

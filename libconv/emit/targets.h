/*
 * The binaries that a conversion is about: those named, and on request every one that was sampled.
 */
#ifndef CONV_EMIT_TARGETS_H
#define CONV_EMIT_TARGETS_H

#include "emit/selection.h"
#include "image/search.h"

/* A sampled file that no named binary stands for. */
struct conv_candidate {
	const struct conv_module_identity *identity;
	size_t module; /* its index in the set */
	uint64_t samples;
};

struct conv_candidates CONV_VECTOR_OF(struct conv_candidate);
struct conv_images CONV_VECTOR_OF(struct conv_image *);

void conv_images_deinit(struct conv_images *images);

/* Opens a binary with its debug info, wherever that is, and appends it. */
struct conv_error *conv_images_open(struct conv_images *images, const char *path,
				    const struct conv_search *search);

/* The same without looking for debug info. */
struct conv_error *conv_images_open_bare(struct conv_images *images, const char *path);

/* The same for a module of a recording. The caller destroys the image. */
struct conv_error *conv_open_recorded(const struct conv_search *search,
				      const struct conv_module_identity *identity,
				      struct conv_image **ret);

/*
 * Fills an empty vector with the modules that have no owner, most samples first. Copies of one
 * build are one candidate.
 */
struct conv_error *conv_list_candidates(const struct conv_count_set *set, const char *const *owners,
					struct conv_candidates *candidates);

#endif

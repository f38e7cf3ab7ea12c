/* Gives each module of a recording to at most one binary, so that no sample counts twice. */
#ifndef CONV_SESSION_OWNERS_H
#define CONV_SESSION_OWNERS_H

#include "binary/resolver.h"
#include "selection/selection.h"

struct conv_ownership {
	const struct conv_count_set *set;
	/* For each module, NULL or its binary's path. Compare the pointers, not the text. */
	const char **owners;
	enum conv_match *strengths; /* of the owners' matches */
	bool *are_in_place;	    /* the owner is a file that the recording names */
	enum conv_match *matches;   /* of the binary at hand */
};

/* Without mappings, one module holds every binary's addresses that carry no build id. */
static inline bool conv_ownership_is_shared(const struct conv_ownership *ownership, size_t module)
{
	const struct conv_module_counts *counted = &ownership->set->modules.items[module];
	return counted->counts.offset_kind == CONV_OFFSETS_ARE_LINK_ADDRESSES &&
	       counted->identity.build_id.size == 0;
}

/*
 * A module goes to the named binary that matches it best. Among equals it goes to a file that the
 * recording names, and then to the first in the order of their paths.
 */
struct conv_error *conv_ownership_init(struct conv_ownership *ownership,
				       const struct conv_count_set *set,
				       const struct conv_images *named,
				       const struct conv_match_options *options);
void conv_ownership_deinit(struct conv_ownership *ownership);

/* Gives `owner`, which must outlive the ownership, the free modules that the image matches. */
struct conv_error *conv_ownership_take(struct conv_ownership *ownership,
				       const struct conv_image *image,
				       const struct conv_match_options *options, const char *owner);

/* The binary that got a module which this one would get if it were alone, or NULL. */
const char *conv_ownership_rival(struct conv_ownership *ownership, const struct conv_image *image,
				 const struct conv_match_options *options);

/* The samples that the image has, of all events. */
struct conv_error *conv_ownership_count_samples(struct conv_ownership *ownership,
						const struct conv_image *image,
						const struct conv_match_options *options,
						struct conv_sample_counts *ret);

#endif

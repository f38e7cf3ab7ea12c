/* The part of a count set that goes into one profile: which modules, which events, which counts. */
#ifndef CONV_SELECTION_SELECTION_H
#define CONV_SELECTION_SELECTION_H

#include "binary/match.h"
#include "profile/build/build.h"

struct conv_select_options {
	struct conv_match_options match;
	/* The events to add up. With none, the evident one is chosen. */
	const char *const *event_names;
	size_t event_name_count;
	/* Branches give way to addresses if the binary has too few, unless `keeps_evidence`. */
	enum conv_evidence evidence;
	bool keeps_evidence;
	bool takes_any_stacks; /* however few or short, since they are not to count lines */
	bool ignores_call_stacks;
	/* Only an event that counts mispredictions is evident. */
	bool needs_mispredictions;
	const struct conv_log *log;
};

static inline bool conv_may_weigh_evidence(const struct conv_select_options *options)
{
	return options->evidence == CONV_FROM_BRANCHES && !options->keeps_evidence &&
	       !options->takes_any_stacks;
}

struct conv_selection {
	const struct conv_count_set *set;
	enum conv_match *matches;  /* one per module of the set */
	struct conv_shift *shifts; /* the same */
	bool *uses_event;	   /* one per event of the set */
	enum conv_evidence evidence;
	bool lacks_stacks;	  /* and so the evidence is not the one that was asked for */
	bool has_filtered_stacks; /* which hold only some kinds of branch, and so count as none */
	bool ignores_call_stacks;
};

void conv_selection_deinit(struct conv_selection *selection);

/* Fills a zeroed selection. It may select nothing. */
struct conv_error *conv_select(const struct conv_count_set *set, const struct conv_image *image,
			       const struct conv_select_options *options,
			       struct conv_selection *selection);

/* Sets `uses_event`, given the matches. Fails with a list of the events if the user must choose. */
struct conv_error *conv_choose_events(struct conv_selection *selection,
				      const struct conv_select_options *options);

static inline bool conv_selection_has(const struct conv_selection *selection, size_t module)
{
	return selection->uses_event[selection->set->modules.items[module].event] &&
	       conv_match_is_binary(selection->matches[module]);
}

/* The index of a selected module that has this identity. False if there is none. */
bool conv_selection_find(const struct conv_selection *selection,
			 const struct conv_module_identity *identity, size_t *ret);

/* The figure that goes with the selection's evidence. */
static inline uint64_t conv_selection_figure(const struct conv_selection *selection,
					     struct conv_sample_counts counts)
{
	return selection->evidence == CONV_FROM_BRANCHES ? counts.by_branches : counts.by_address;
}

#endif

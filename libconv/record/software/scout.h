/*
 * Most of a large program's code runs too seldom to fall within a burst, and an optimizer takes
 * what has no count for cold. So the look-ahead goes on after a burst for as long as it meets code
 * that is new. Only these first sightings are kept, which leaves the other counts as they are.
 */
#ifndef CONV_RECORD_SOFTWARE_SCOUT_H
#define CONV_RECORD_SOFTWARE_SCOUT_H

#include "record/software/burst.h"

enum {
	CONV_SCOUT_BITS = 1 << 23,
	CONV_SCOUT_STRETCH = 1024, /* branches, after which it decides anew */
	CONV_SCOUT_FINDS = 1024,
};

/* New ranges that follow one another, with the branches around them. */
struct conv_find {
	size_t count;
	struct conv_branch branches[CONV_STACK_DEPTH]; /* they end at the last, newest first */
};

/* Zeroed, it has seen nothing. */
struct conv_scout {
	uint8_t seen[CONV_SCOUT_BITS / 8]; /* by the hash of a range and the branch that ends it */
	struct conv_branch stretch[1 + CONV_SCOUT_STRETCH];
	size_t find_count;
	struct conv_find finds[CONV_SCOUT_FINDS];
};

/* Notes the burst that has just been followed, and goes on from its end until `deadline_ns`. */
void conv_scout_explore(struct conv_scout *scout, const struct conv_bursts *bursts,
			uint64_t deadline_ns);

/* Takes one of the latest finds, as the address and branches of a sample. False if none is left. */
bool conv_scout_next_sample(struct conv_scout *scout, struct conv_sample *sample);

#endif

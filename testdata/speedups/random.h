/* The inputs of these programs come from a seed, so that a run can be repeated. */
#ifndef SPEEDUPS_RANDOM_H
#define SPEEDUPS_RANDOM_H

#include <stdint.h>

static inline unsigned int random_below(uint64_t *state, unsigned int limit)
{
	*state = *state * UINT64_C(6364136223846793005) + 1;
	return (unsigned int)(*state >> 33) % limit;
}

#endif

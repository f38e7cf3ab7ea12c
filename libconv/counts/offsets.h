/* Places in a module, as counts hold them. */
#ifndef CONV_COUNTS_OFFSETS_H
#define CONV_COUNTS_OFFSETS_H

#include <stdint.h>

/*
 * Offsets have 32 bits, so that a pair is one table key. The largest stands for any address
 * outside the module.
 */
#define CONV_OFFSET_EXTERNAL UINT32_MAX

/* Keys sort by their first offset, then by their second. */
static inline uint64_t conv_offset_pair(uint32_t first, uint32_t second)
{
	return (uint64_t)first << 32 | second;
}

static inline uint32_t conv_pair_first(uint64_t pair)
{
	return (uint32_t)(pair >> 32);
}

static inline uint32_t conv_pair_second(uint64_t pair)
{
	return (uint32_t)pair;
}

#endif

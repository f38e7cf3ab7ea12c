/* Unrolled and vectorised loops, AVX-512 code, and a callback from the C library. */
#include <stdlib.h>

#include "calls.h"

/* machine.c has another function of this name. */
static NOINLINE unsigned adjust(unsigned value)
{
	return (value >> 9) % 1000;
}

void numbers_fill(unsigned *values, size_t count, unsigned seed)
{
	for (size_t i = 0; i < count; i++) {
		seed = (seed * 1664525) + 1013904223;
		values[i] = adjust(seed);
	}
}

NOINLINE unsigned numbers_sum(const unsigned *values, size_t count)
{
	unsigned sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return sum;
}

NOINLINE unsigned numbers_hash(const unsigned *values, size_t count)
{
	unsigned hash = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		hash = rotate(hash, 3) ^ values[i];
	return hash;
}

/*
 * The AVX-512 instructions are jumped over, so any CPU runs this. Written as assembly they stay
 * ahead of the loop, which a decoder then finds only if it gets all their lengths right.
 */
NOINLINE unsigned numbers_wide(const unsigned *values, size_t count, int use_avx512)
{
	__asm__ volatile("test %1, %1\n"
			 "jz 1f\n"
			 "vmovdqu32 64(%0), %%zmm17\n"
			 "vpternlogd $0x96, 4(%0)%{1to16%}, %%zmm17, %%zmm18\n"
			 "vpcmpud $1, %%zmm17, %%zmm18, %%k1\n"
			 "kortestw %%k1, %%k1\n"
			 "vpcompressd %%zmm18, %%zmm19%{%%k1%}%{z%}\n"
			 "vpdpbusd 1000(%0), %%zmm19, %%zmm20\n"
			 "vpermb %%zmm20, %%zmm19, %%zmm21\n"
			 "vaddph %%zmm21, %%zmm20, %%zmm22\n"
			 "1:"
			 :
			 : "r"(values), "r"(use_avx512)
			 : "cc", "memory");

	unsigned state = 0;
	for (size_t i = 0; i < count; i++)
		state = mix(state, values[i]);
	return state;
}

static int compare(const void *left, const void *right)
{
	unsigned first = *(const unsigned *)left;
	unsigned second = *(const unsigned *)right;

	if (first < second)
		return -1;
	return first > second;
}

void numbers_sort(unsigned *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare);
}

unsigned numbers_unused(const unsigned *values, size_t count)
{
	return mix(numbers_sum(values, count), numbers_hash(values, count));
}

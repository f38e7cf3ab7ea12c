/*
 * A C program with every kind of control flow that a profile has to describe. It is single-stepped,
 * so each part runs only briefly. machine.c and numbers.c can also form a shared object.
 */
#ifndef CALLS_H
#define CALLS_H

#include <stddef.h>

#define NOINLINE __attribute__((noinline))

/* Inlined two deep into functions of every file. */
static inline unsigned rotate(unsigned value, unsigned bits)
{
	return (value << bits) | (value >> (32 - bits));
}

static inline unsigned mix(unsigned state, unsigned value)
{
	if (value & 1)
		return rotate(state, 5) ^ value;
	return rotate(state, 11) + value;
}

unsigned machine_settle(unsigned state);
unsigned machine_run(const unsigned *program, size_t length);

void numbers_fill(unsigned *values, size_t count, unsigned seed);
unsigned numbers_sum(const unsigned *values, size_t count);
unsigned numbers_hash(const unsigned *values, size_t count);
unsigned numbers_wide(const unsigned *values, size_t count, int use_avx512);
void numbers_sort(unsigned *values, size_t count);

/* Never called, so that --gc-sections leaves debug info without code. */
unsigned numbers_unused(const unsigned *values, size_t count);

#endif

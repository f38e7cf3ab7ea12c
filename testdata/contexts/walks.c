/* Plain recursion, tail calls, and a callback from the C library. */
#include <stdlib.h>

#include "contexts.h"

unsigned fibonacci(unsigned index)
{
	if (index < 2)
		return index;
	unsigned first = fibonacci(index - 1);
	unsigned second = fibonacci(index - 2);
	return (first + second) % 1000;
}

static OUT_OF_LINE unsigned count_bits(unsigned value)
{
	unsigned count = 0;
	for (; value > 0; value /= 3)
		count += value & 1;
	return count;
}

static OUT_OF_LINE unsigned scramble(unsigned value)
{
	unsigned inner = count_bits(value * 977);
	return count_bits(inner * 7919 + value);
}

/* Only one chain of tail calls leads from here to count_bits. */
OUT_OF_LINE unsigned relay(unsigned value)
{
	return scramble(value ^ 0x55);
}

static OUT_OF_LINE unsigned halve(unsigned value)
{
	return count_bits(value / 2 + 100);
}

static OUT_OF_LINE unsigned triple(unsigned value)
{
	return count_bits(value * 3 + 100);
}

/* From here there are several, so the frames between stay unknown. */
unsigned dispatch(unsigned choice, unsigned value)
{
	static unsigned (*volatile const handlers[])(unsigned) = { halve, triple, relay };
	return handlers[choice % 3](value);
}

unsigned count_orbit(unsigned value)
{
	unsigned steps = 0;
	for (; value > 1 && steps < 6; steps++) {
		if (value % 2)
			value = value * 3 + triple(value) % 2;
		else
			value /= 2;
	}
	return steps;
}

static int compare_by_bits(const void *left, const void *right)
{
	const unsigned *first = left;
	const unsigned *second = right;
	return (int)count_bits(*first) - (int)count_bits(*second);
}

unsigned sort_and_sum(unsigned count)
{
	unsigned values[16] = { 0 };
	for (unsigned i = 0; i < count; i++)
		values[i] = i * 7919 % 101;
	qsort(values, count, sizeof(*values), compare_by_bits);
	return values[0] + values[1];
}

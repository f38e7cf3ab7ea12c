/* Loops to vectorise, atomics, recursion and calls that leave the module. */
#include "portable.h"

enum {
	VALUE_COUNT = 70
};

static unsigned values[VALUE_COUNT];
static unsigned total;

/* Its name fills the eight bytes that a COFF symbol has for one. */
static NOINLINE unsigned triangle(unsigned index) // NOLINT(misc-no-recursion)
{
	if (index < 2)
		return index;
	return mix(triangle(index - 1), triangle(index / 2));
}

static NOINLINE unsigned sum_of_squares(size_t count)
{
	unsigned sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i] * values[i];
	return sum;
}

unsigned portable_run(int (*outside)(int))
{
	for (unsigned round = 0; round < 3; round++) {
		size_t count = VALUE_COUNT - round;
		for (size_t i = 0; i < count; i++)
			values[i] = (unsigned)outside((int)(mix(total, i * 7919) % 1000) - 300);
		__atomic_fetch_add(&total, machine_run(values, count), __ATOMIC_SEQ_CST);
		__atomic_fetch_xor(&total, sum_of_squares(count), __ATOMIC_RELAXED);
		total += portable_extra(values, count) + triangle(6 + round);
	}
	return total;
}

/* Recursion, and code that runs before and after main. */
#include <stdlib.h>

#include "calls.h"

enum {
	VALUE_COUNT = 75,
	SORTED_COUNT = 12,
	ROUNDS = 3
};

static volatile unsigned result;

static __attribute__((constructor)) void before_main(void)
{
	result = mix(result, 3);
}

static void after_main(void)
{
	result = mix(result, 4);
}

static NOINLINE unsigned fibonacci(unsigned index) // NOLINT(misc-no-recursion)
{
	if (index < 2)
		return index;
	return fibonacci(index - 1) + fibonacci(index - 2);
}

static unsigned run_round(unsigned round, int use_avx512)
{
	unsigned values[VALUE_COUNT];
	size_t count = VALUE_COUNT - round;

	numbers_fill(values, count, round);
	numbers_sort(values, SORTED_COUNT);

	unsigned state = machine_run(values, count);
	state = mix(state, numbers_sum(values, count));
	state = mix(state, numbers_hash(values, count));
	state = mix(state, numbers_wide(values, count, use_avx512));
	return state + fibonacci(6 + round);
}

int main(int argc, char **argv)
{
	(void)argv;
	if (atexit(after_main) != 0)
		return EXIT_FAILURE;
	for (unsigned round = 0; round < ROUNDS; round++)
		result += run_round(round, argc > 100);
	return EXIT_SUCCESS;
}

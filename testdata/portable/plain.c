/* A second section of code, and a function for the linker to discard. */
#include "portable.h"

NOINLINE __attribute__((section("hotcode"))) unsigned portable_extra(const unsigned *values,
								     size_t count)
{
	unsigned state = 0;

	for (size_t i = 0; i < count; i++)
		state = mix(state, values[i]);
	return state;
}

unsigned numbers_unused(const unsigned *values, size_t count)
{
	return portable_extra(values, count / 2) + 1;
}

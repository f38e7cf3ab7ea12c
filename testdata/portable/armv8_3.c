/* Authenticated calls and jumps, which compilers emit only under another ABI, and data in code. */
#include "portable.h"

static NOINLINE unsigned step(unsigned value)
{
#ifdef __aarch64__
	__asm__ volatile("adr x9, 1f\n"
			 "pacia x9, sp\n"
			 "braa x9, sp\n"
			 "nop\n"
			 "1: adr x9, 2f\n"
			 "paciza x9\n"
			 "blraaz x9\n"
			 "adr x9, 2f\n"
			 "pacib x9, sp\n"
			 "blrab x9, sp\n"
			 "b 3f\n"
			 /* Data that reads as a return, as no instruction, and as half of one. */
			 ".word 0xd65f03c0, 0xffffffff\n"
			 ".hword 7\n"
			 ".balign 4\n"
			 "2: pacibsp\n"
			 "retab\n"
			 "3:" ::
				 : "x9", "x30");
#endif
	return mix(value, value >> 2);
}

unsigned portable_extra(const unsigned *values, size_t count)
{
	unsigned state = 0;

	for (size_t i = 0; i < count; i++)
		state += step(values[i]);
	return state;
}

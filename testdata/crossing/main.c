/* Calls a hot function of another file, from two places that use it in opposite ways. */
#include <stdlib.h>

#include "work.h"

int main(int argc, char **argv)
{
	unsigned long rounds = argc > 1 ? strtoul(argv[1], NULL, 10) : 4000;
	for (unsigned long round = 0; round < rounds; round++) {
		/* The stores differ, so that the compiler cannot fold the two calls into one. */
		if (round % 8 != 0) {
			step(round, &even);
			sink = round;
		} else {
			step(~round, &odd);
			odd = 1;
		}
	}
	return 0;
}

/* Filters a random signal, and prints a checksum. */
#include <stdio.h>
#include <stdlib.h>

#include "filters.h"

enum {
	LENGTH = 10000,
	PASSES = 100
};

int main(int argc, char **argv)
{
	filter *step = filter_named(argc > 3 ? argv[3] : "average");
	if (argc < 3 || !step) {
		fputs("usage: smooth SEED ROUNDS [average|difference|peak]\n", stderr);
		return 2;
	}
	srandom((unsigned int)strtoul(argv[1], NULL, 10));

	static int signal[LENGTH];
	long checksum = 0;
	for (long rounds = strtol(argv[2], NULL, 10); rounds > 0; rounds--) {
		for (size_t i = 0; i < LENGTH; i++)
			signal[i] = (int)(random() % 1000);
		for (int pass = 0; pass < PASSES; pass++)
			checksum += filter_apply(step, signal, LENGTH);
	}
	printf("%ld\n", checksum);
	return 0;
}

#include "filters.h"

#include <stdlib.h>
#include <string.h>

static int average(int previous, int sample)
{
	return (previous + sample) / 2;
}

static int difference(int previous, int sample)
{
	return abs(sample - previous);
}

static int peak(int previous, int sample)
{
	return sample > previous ? sample : previous;
}

filter *filter_named(const char *name)
{
	if (strcmp(name, "average") == 0)
		return average;
	if (strcmp(name, "difference") == 0)
		return difference;
	return strcmp(name, "peak") == 0 ? peak : NULL;
}

/* A profile tells the compiler which filter is the usual one, so that it can be inlined here. */
long filter_apply(filter *step, int *signal, size_t length)
{
	long sum = 0;
	for (size_t i = 0; i + 1 < length; i++) {
		signal[i] = step(signal[i], signal[i + 1]);
		sum += signal[i];
	}
	return sum;
}

/* Filters for a signal, chosen by name at run time. */
#ifndef FILTERS_H
#define FILTERS_H

#include <stddef.h>

typedef int filter(int previous, int sample);

/* NULL if there is none of that name. */
filter *filter_named(const char *name);

/* Filters the signal in place, and returns the sum of the result. */
long filter_apply(filter *step, int *signal, size_t length);

#endif

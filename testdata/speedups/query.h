/* Counts the rows of a table that match a filter such as "a<500&(b+c>900|d=7)". */
#ifndef SPEEDUPS_QUERY_H
#define SPEEDUPS_QUERY_H

#include <stdint.h>

enum {
	QUERY_COLUMNS = 6,   /* named from "a" on */
	QUERY_VALUES = 1000, /* each cell is below this */
	QUERY_SIZE = 128,    /* of the longest filter */
};

void query_fill_table(uint64_t *state);

/* Returns -1 if the filter is malformed. */
long query_count(const char *filter);

#endif

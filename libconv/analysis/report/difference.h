/* What changed between two profiles. Recordings differ in length, so shares are compared. */
#ifndef CONV_ANALYSIS_REPORT_DIFFERENCE_H
#define CONV_ANALYSIS_REPORT_DIFFERENCE_H

#include "analysis/report/hotspots.h"

enum conv_side {
	CONV_OLD,
	CONV_NEW,
	CONV_SIDE_COUNT,
};

struct conv_difference_row {
	struct conv_hot_line
		place; /* from the new profile, if that has it; a function has no offset */
	uint64_t counts[CONV_SIDE_COUNT];
	double percents[CONV_SIDE_COUNT];
	size_t order; /* as found, to break ties */
};

struct conv_difference_rows CONV_VECTOR_OF(struct conv_difference_row);

/* Zeroed, it is empty. It points into both sides. */
struct conv_difference {
	/* Those whose share changed, by the size of the change. */
	struct conv_difference_rows
		functions; /* by their own weight, which inlining does not move */
	struct conv_difference_rows lines;
	/*
	 * The weight that both have in the same places: 100 for equal shares, 0 for disjoint ones.
	 */
	double function_overlap;
	double line_overlap;
};

void conv_difference_deinit(struct conv_difference *difference);

struct conv_error *conv_difference_find(struct conv_difference *difference,
					const struct conv_hotspots *old,
					const struct conv_hotspots *new);

/* In percentage points. */
static inline double conv_difference_change(const struct conv_difference_row *row)
{
	return row->percents[CONV_NEW] - row->percents[CONV_OLD];
}

#endif

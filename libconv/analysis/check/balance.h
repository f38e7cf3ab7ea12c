/* Whether as much control flows out of the calls of a binary as flows into them. */
#ifndef CONV_ANALYSIS_CHECK_BALANCE_H
#define CONV_ANALYSIS_CHECK_BALANCE_H

#include "output/emit.h"

struct conv_balance {
	double calls;	/* each call instruction counts by its calls or its returns, if more */
	double surplus; /* returns that neither a call nor chance accounts for */
};

/* Fills a zeroed balance from the branches that `options` select. Needs no debug info. */
struct conv_error *conv_measure_balance(const struct conv_count_set *set,
					const struct conv_image *image,
					const struct conv_select_options *options,
					struct conv_balance *balance);

#endif

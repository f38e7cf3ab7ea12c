/* Whether as much control flows out of the calls of a binary as flows into them. */
#ifndef CONV_ANALYSIS_CHECK_BALANCE_H
#define CONV_ANALYSIS_CHECK_BALANCE_H

#include "output/emit.h"

struct conv_balance {
	double calls;	/* each call instruction counts by its calls or its returns, if more */
	double surplus; /* returns that neither a call nor chance accounts for */
};

/* Fills a zeroed balance from a flow of branches. Needs no debug info. */
struct conv_error *conv_measure_balance(const struct conv_binary_flow *binary, bool is_scaled,
					struct conv_balance *balance);

#endif

/* Instructions that are rare, or slow anyway. Park the vector registers before these calls. */
#ifndef CONV_RECORD_LOOKAHEAD_RARE_H
#define CONV_RECORD_LOOKAHEAD_RARE_H

#include "record/lookahead/machine.h"

/* A burst's allowance, in units of the time that it takes to copy one byte. */
enum {
	CONV_ALLOWANCE = 1 << 20
};

/* Also takes native ops whose operand is not at hand. False if the run cannot go on. */
bool conv_run_rare(struct conv_lookahead *machine, const struct conv_op *op);

/* The flags as RFLAGS holds them. */
uint64_t conv_get_flags(const struct conv_lookahead *machine);
void conv_set_flags(struct conv_lookahead *machine, uint64_t flags);

#endif

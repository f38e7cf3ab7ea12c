/*
 * Decodes the integer instructions and branches that make up most compiled code. Zydis takes ten
 * times as long, which would be most of the cost of code that is met only once.
 */
#ifndef CONV_RECORD_LOOKAHEAD_DECODE_H
#define CONV_RECORD_LOOKAHEAD_DECODE_H

#include "record/lookahead/op.h"

/* The decoder may look at this many bytes, whatever the size of the code. */
enum {
	CONV_DECODE_WINDOW = 32
};

/* False if the instruction is not a common one, or is longer than `size`. */
bool conv_decode_common(const uint8_t *code, size_t size, struct conv_op *op);

#endif

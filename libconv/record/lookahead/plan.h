/* Decides, with Zydis, how to carry out an instruction that is not a common one. */
#ifndef CONV_RECORD_LOOKAHEAD_PLAN_H
#define CONV_RECORD_LOOKAHEAD_PLAN_H

#include "record/lookahead/native.h"

/* False if the instruction is longer than `size`. There must be room for one stub. */
bool conv_plan_insn(struct conv_stubs *stubs, const uint8_t *code, size_t size, struct conv_op *op);

#endif

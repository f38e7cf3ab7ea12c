/* A set of numbers, such as addresses: push them in any order, settle the set, then search it. */
#ifndef CONV_BASE_NUMBERS_H
#define CONV_BASE_NUMBERS_H

#include "base/vector.h"

struct conv_numbers CONV_VECTOR_OF(uint64_t);

/* Leaves each number once, rising. */
void conv_numbers_settle(struct conv_numbers *numbers);

/* How many of a settled set are less than `number`. */
size_t conv_numbers_below(const struct conv_numbers *numbers, uint64_t number);

#endif

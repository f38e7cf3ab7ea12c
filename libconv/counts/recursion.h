/* Shortening the call chains of recursive programs. */
#ifndef CONV_COUNTS_RECURSION_H
#define CONV_COUNTS_RECURSION_H

#include "base/util.h"

/*
 * Leaves one of each immediately repeated sequence of at most `longest` frames, and returns how
 * many frames remain. The result depends on the order, which is llvm-profgen's: shortest sequences
 * first, each length once, from the outermost frame.
 */
size_t conv_fold_recursion(uint32_t *frames, size_t count, size_t longest);

#endif

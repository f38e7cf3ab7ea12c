/* A verb that tells its operands apart by content needs the binaries before it reads the rest. */
#ifndef CMD_BINARY_OPERANDS_H
#define CMD_BINARY_OPERANDS_H

#include "common/options.h"

/* Moves the ELF and PE files to the end of `binaries`. False if out of memory. */
bool move_binaries(struct text_list *operands, struct text_list *binaries);

#endif

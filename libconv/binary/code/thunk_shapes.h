/*
 * Code that a compiler or linker puts between a call and its callee: retpolines, return thunks, the
 * jump tables of control-flow integrity, and veneers.
 */
#ifndef CONV_BINARY_CODE_THUNK_SHAPES_H
#define CONV_BINARY_CODE_THUNK_SHAPES_H

#include "binary/code/code.h"

enum conv_thunk_kind {
	CONV_THUNK_NONE,
	CONV_THUNK_DIRECT,   /* its instruction names the destination */
	CONV_THUNK_INDIRECT, /* a register or memory does */
	CONV_THUNK_RETURN,
};

struct conv_thunk {
	uint64_t start;
	uint64_t exit;	      /* the instruction that leaves it */
	uint64_t destination; /* of a direct one */
	enum conv_thunk_kind kind;
	uint8_t branch_count; /* that it takes, the exit included */
};

/* Describes the thunk that starts at the address, if one does. `debuginfo` may be NULL. */
struct conv_error *conv_thunk_at(const struct conv_image *image, struct conv_debuginfo *debuginfo,
				 uint64_t link_addr, struct conv_thunk *ret);

/* Whether the address holds the call that opens a retpoline, even inside a function. */
bool conv_opens_retpoline(const struct conv_image *image, uint64_t link_addr);

#endif

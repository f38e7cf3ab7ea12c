/* All that the look-ahead needs of the operating system: memory to run code in, and its faults. */
#ifndef CONV_RECORD_LOOKAHEAD_HOST_H
#define CONV_RECORD_LOOKAHEAD_HOST_H

#include "base/error.h"
#include "record/lookahead/op.h"

struct conv_host {
	/* An instruction here that faults is skipped. The byte before it must hold its length. */
	uint8_t code[2 << 20];
	/* Any access to a guard faults. */
	uint8_t low_guard[CONV_PAGE_SIZE];
	uint8_t guarded[CONV_PAGE_SIZE];
	uint8_t high_guard[CONV_PAGE_SIZE];
	volatile bool has_faulted;
};

/*
 * Gives `size` zeroed bytes that begin with the host, and that take up memory only once they are
 * used. There can be one at a time.
 */
struct conv_error *conv_host_create(size_t size, struct conv_host **ret);
void conv_host_destroy(struct conv_host *host, size_t size);

#endif

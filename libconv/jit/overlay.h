/*
 * Regions laid one over another, remembered only at sampled addresses. Memory does not depend on
 * the number of regions, and each takes logarithmic time however much it covers.
 */
#ifndef CONV_JIT_OVERLAY_H
#define CONV_JIT_OVERLAY_H

#include "base/error.h"
#include "base/numbers.h"

/* Samples at one address in generated code. */
struct conv_jit_hit {
	uint64_t runtime_addr;
	uint64_t time_ns; /* 0 if unknown or not kept */
	uint64_t samples;
	uint64_t name_offset; /* in the file being read; 0 for no name */
	uint32_t process;     /* the index of the one that was sampled */
	uint8_t generations;  /* how many forks back its name is being sought */
	bool follows_exec;    /* so no parent can name it */
};

struct conv_jit_hits CONV_VECTOR_OF(struct conv_jit_hit);

struct conv_jit_region {
	uint64_t runtime_addr;
	uint64_t size;
	uint64_t name_offset;
};

/* A zeroed overlay may be deinitialized. */
struct conv_jit_overlay {
	struct conv_numbers runtime_addrs;
	struct conv_jit_layer *layers; /* a segment tree over them */
	uint64_t regions_laid;
};

struct conv_error *conv_jit_overlay_init(struct conv_jit_overlay *overlay,
					 const struct conv_jit_hits *hits);
void conv_jit_overlay_deinit(struct conv_jit_overlay *overlay);

bool conv_jit_overlay_is_sampled(const struct conv_jit_overlay *overlay,
				 struct conv_jit_region region);
void conv_jit_overlay_lay(struct conv_jit_overlay *overlay, struct conv_jit_region region);

/* The name offset of the region on top at the address of one of the hits, or 0. */
uint64_t conv_jit_overlay_top(const struct conv_jit_overlay *overlay, uint64_t runtime_addr);

/* Gives each hit the name that is on top now. */
void conv_jit_overlay_name(const struct conv_jit_overlay *overlay, struct conv_jit_hits *hits);

#endif

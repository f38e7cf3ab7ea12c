/*
 * Where a module's counts lie in a binary. A name or a build id says which code ran, but not at
 * which offsets: patchelf and strip move it in the file, and an archive holds it further in.
 */
#ifndef CONV_BINARY_PLACEMENT_H
#define CONV_BINARY_PLACEMENT_H

#include "binary/image/image.h"
#include "counts/set.h"
#include "counts/shift.h"

/* Why a module is taken to hold the binary's code. Weakest first. */
enum conv_proof {
	CONV_PROOF_NONE,
	CONV_PROOF_NAME,
	CONV_PROOF_SAMPLES, /* they fit the instructions */
	CONV_PROOF_BYTES,   /* the recorded file is on this machine, and holds the code there */
};

struct conv_placement {
	enum conv_proof proof;
	struct conv_shift shift;
};

/* The distance that the mappings' address or size gives. False, with 0, if they give none. */
bool conv_distance_by_mapping(const struct conv_image *image, const struct conv_mapped_code *code,
			      int64_t *ret);

/* Whether a module that has not the binary's name or build id is worth placing. */
bool conv_may_hide_binary(const struct conv_image *image,
			  const struct conv_module_identity *module);

/* `is_named` if its build id or path says that it is the binary, or the archive that holds it. */
struct conv_error *conv_place_module(const struct conv_image *image,
				     const struct conv_module_counts *module, bool is_named,
				     struct conv_placement *ret);

#endif

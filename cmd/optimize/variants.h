/* Copies of the trained binaries as each build left them, to be put in their places by turns. */
#ifndef CMD_OPTIMIZE_VARIANTS_H
#define CMD_OPTIMIZE_VARIANTS_H

#include "optimize/training.h"

enum variant {
	VARIANT_PLAIN,
	VARIANT_PROFILE,
	VARIANT_LAYOUT,
	VARIANT_COUNT,
};

/* The copy of the binary at that index of the training. */
struct path variant_path(const struct workshop *workshop, enum variant variant, size_t binary);

/* Zero it and set the members above the gap. */
struct variants {
	const struct workshop *workshop;
	const struct training *training;

	/* Other names of a binary's file. `cargo run` would put the file of such a name back. */
	CONV_VECTOR(struct alias {
		size_t binary;
		const char *path;
	}) aliases;
};

void variants_deinit(struct variants *variants);

/* Copies what is in place now. */
struct conv_error *save_variant(struct variants *variants, enum variant variant);

struct conv_error *install_variant(const struct variants *variants, enum variant variant);

#endif

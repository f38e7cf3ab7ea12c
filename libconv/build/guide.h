/* Answers the unwinder's questions from a binary's code. */
#ifndef CONV_BUILD_GUIDE_H
#define CONV_BUILD_GUIDE_H

#include <pthread.h>

#include "build/code.h"
#include "counts/unwind.h"

struct conv_image_guide {
	struct conv_code_guide guide;
	pthread_mutex_t lock;
	struct conv_code_map *code;
	struct conv_debuginfo *debuginfo; /* or NULL */
};

/* The guide is the only user of the code map and debug info for as long as it is asked. */
void conv_image_guide_init(struct conv_image_guide *guide, struct conv_code_map *code,
			   struct conv_debuginfo *debuginfo);

/* What conv_contexts.code_id is for contexts that were found with this image. */
uint32_t conv_image_code_id(const struct conv_image *image);

#endif

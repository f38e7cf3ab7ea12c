/* Counts the prediction flags of branch stacks, which counts files do not keep. */
#ifndef CONV_ANALYSIS_REPORT_BRANCH_FLAGS_H
#define CONV_ANALYSIS_REPORT_BRANCH_FLAGS_H

#include "count/recording.h"
#include "selection/selection.h"

/* Both are by the link address of the branch instruction. Zeroed, they are empty. */
struct conv_branch_flags {
	struct conv_table recorded;
	struct conv_table mispredicted;
};

void conv_branch_flags_deinit(struct conv_branch_flags *flags);

/*
 * Adds the branches of the modules and events in `selection`, whose counts must include this
 * recording. Takes over `*stream`.
 */
struct conv_error *conv_branch_flags_add(struct conv_branch_flags *flags,
					 struct conv_stream **stream,
					 const struct conv_read_options *options,
					 const struct conv_selection *selection,
					 const struct conv_image *image);

/* Adds counts that are by offset, if they lie in the image's code. False if out of memory. */
bool conv_add_by_link_addr(struct conv_table *sum, const struct conv_table *counts,
			   const struct conv_image *image, enum conv_offset_kind kind,
			   struct conv_shift shift);

#endif

/* Mispredicted branches, by file and line. */
#ifndef CONV_ANALYSIS_REPORT_MISPREDICTS_H
#define CONV_ANALYSIS_REPORT_MISPREDICTS_H

#include "analysis/report/branch_flags.h"
#include "binary/debuginfo/debuginfo.h"

struct conv_mispredicted_line {
	const char *file; /* NULL if unknown, and then the row is one instruction */
	uint32_t line;
	uint64_t mispredicted;
	uint64_t recorded; /* of the line's branches that were ever mispredicted; 0 from an event */

	/* Of the instruction with the most mispredictions: */
	uint64_t link_addr;
	const char *kind;
	const char *symbol; /* of the innermost function */
	const char *name;
	const char *short_name;
};

/* Zeroed, it is empty. */
struct conv_mispredicts {
	uint64_t total;
	uint64_t off_branch; /* the part of it at instructions that are no branch */
	bool is_from_flags;
	CONV_VECTOR(struct conv_mispredicted_line) lines; /* most first */
	struct conv_strings texts;
};

void conv_mispredicts_deinit(struct conv_mispredicts *mispredicts);

struct conv_error *conv_mispredicts_from_flags(struct conv_mispredicts *mispredicts,
					       const struct conv_branch_flags *flags,
					       const struct conv_image *image,
					       struct conv_debuginfo *debuginfo);

/* From the sampled addresses of a selection whose events count mispredictions. */
struct conv_error *conv_mispredicts_from_event(struct conv_mispredicts *mispredicts,
					       const struct conv_selection *selection,
					       const struct conv_image *image,
					       struct conv_debuginfo *debuginfo);

#endif

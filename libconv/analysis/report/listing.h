/* A function's source, with its counts. */
#ifndef CONV_ANALYSIS_REPORT_LISTING_H
#define CONV_ANALYSIS_REPORT_LISTING_H

#include "analysis/report/hotspots.h"
#include "input/source_files.h"

struct conv_listing_row {
	struct conv_hot_line place;
	const char *text; /* NULL if the source is not at hand */
};

struct conv_listing CONV_VECTOR_OF(struct conv_listing_row);

/*
 * Replaces the rows by the lines that the profile knows. If the source is found, the declaration is
 * added, and `context` lines on either side of each.
 */
struct conv_error *conv_list_function(struct conv_listing *listing,
				      const struct conv_hot_function *function,
				      struct conv_source_files *files, uint32_t context);

#endif

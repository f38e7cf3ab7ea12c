/* All that a report says, before it is given a form. */
#ifndef CMD_REPORT_FINDINGS_H
#define CMD_REPORT_FINDINGS_H

#include "base/buffer.h"
#include "emit/targets.h"
#include "report/difference.h"
#include "report/listing.h"
#include "report/mispredicts.h"
#include "report/subject.h"

/* Zeroed, they are empty. What the request does not ask for stays so. */
struct findings {
	const struct report_request *request;
	struct conv_resolver resolver;
	struct debuginfo_list debuginfos; /* of each image */
	const struct conv_image *image;	  /* the first, which samples are counted in; or NULL */
	struct conv_source_files sources; /* read as the views ask for them */

	struct subject subject;
	CONV_VECTOR(const struct conv_hot_function *) listed; /* whose source is shown */
	struct subject old;
	struct conv_difference difference;
	struct conv_mispredicts mispredicts;
};

void findings_deinit(struct findings *findings);

struct conv_error *findings_gather(struct findings *findings, const struct report_request *request);

/* How many of a table's rows are shown. */
static inline size_t rows_shown(const struct findings *findings, size_t count)
{
	return CONV_MIN(count, findings->request->row_limit);
}

/* The first pass over a recording has given its warnings. */
static inline struct conv_read_options options_for_rereading(const struct report_request *request)
{
	struct conv_read_options options = request->read.options;
	options.trace.log = NULL;
	return options;
}

#endif

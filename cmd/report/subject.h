/* What a report is about: a profile, the samples behind it, or both. */
#ifndef CMD_REPORT_SUBJECT_H
#define CMD_REPORT_SUBJECT_H

#include "emit/emit.h"
#include "emit/targets.h"
#include "report/hotspots.h"
#include "report/request.h"

struct debuginfo_list CONV_VECTOR_OF(struct conv_debuginfo *);

/* A zeroed subject is empty. */
struct subject {
	const char *name; /* of its profile, or else of its first input */
	bool has_profile; /* that was read, rather than made from the counts */
	struct conv_profile profile;

	bool has_counts;
	struct conv_count_set counts;
	struct conv_emit_summary summary;
	struct text_list recordings; /* those that can be read again */
	const char *piped_recording; /* one that cannot, or NULL */

	struct conv_places places;
	struct conv_hotspots hotspots;
};

void subject_deinit(struct subject *subject);

/* Tells the inputs apart by their content. At most one may be a profile. */
struct conv_error *subject_read(struct subject *subject, const struct text_list *inputs,
				struct conv_resolver *resolver,
				const struct report_request *request);

/* Fails if samples are to be filtered, for an input that is no recording. */
struct conv_error *refuse_filter(const struct read_request *read, const char *name);

/* Accounts for the samples, if there are any, and makes the profile unless one was read. */
struct conv_error *subject_convert(struct subject *subject, const struct conv_images *images,
				   const struct report_request *request);

/* There is one of `debuginfos` for each image, and there may be none. */
struct conv_error *subject_find_hotspots(struct subject *subject, const struct conv_images *images,
					 const struct debuginfo_list *debuginfos);

#endif

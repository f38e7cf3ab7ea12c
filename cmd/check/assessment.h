/* All that `hwpgo check` found out, and its verdicts. */
#ifndef CMD_CHECK_ASSESSMENT_H
#define CMD_CHECK_ASSESSMENT_H

#include "base/buffer.h"
#include "check/fit.h"
#include "check/samples.h"

struct verdict {
	const struct criterion *criterion;
	double value;
	double limit;
	bool passed;
};

/* Zeroed, it is empty. It points into the inputs. */
struct assessment {
	const struct check_inputs *inputs;
	struct sampled_binaries sampled;
	const struct conv_profile *profile; /* the given one, or else that of the samples */
	struct conv_outline built;	    /* of the binaries */
	struct conv_fit fit;

	CONV_VECTOR(struct verdict) verdicts;
	bool passed;
	double length_needed; /* as a multiple of the recording's; 1 if that will do */
};

void assessment_deinit(struct assessment *assessment);

struct conv_error *examine(const struct check_request *request, const struct check_inputs *inputs,
			   struct assessment *assessment);

/* These two append to the text, and give all of it. */
const char *describe_verdict(const struct verdict *verdict, struct conv_buffer *text);
const char *describe_remedy(const struct assessment *assessment, const struct verdict *verdict,
			    struct conv_buffer *text);

#endif

/* All that `hwpgo check` found out, and its verdicts. */
#ifndef CMD_CHECK_ASSESSMENT_H
#define CMD_CHECK_ASSESSMENT_H

#include "base/buffer.h"
#include "check/fitting.h"
#include "check/samples.h"

struct verdict {
	const struct criterion *criterion;
	double value;
	const char *binary; /* NULL if the value is of all binaries together */
	double limit;
	const char *remedy; /* NULL if it is to record for longer */
	const char *flags;  /* the compiler's, which end the remedy; may be NULL */
	bool passed;
};

/* Zeroed, it is empty. It points into the inputs. */
struct assessment {
	const struct check_inputs *inputs;
	struct sampled_binaries sampled;
	const struct conv_profile *profile; /* the given one, or else that of the samples */
	bool is_estimate;		    /* from addresses, as the profile itself shows */
	/* The profile of the samples without its contexts, and its outline, if none is given. */
	struct conv_profile plain;
	struct conv_outline outline;
	struct fitting fitting;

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

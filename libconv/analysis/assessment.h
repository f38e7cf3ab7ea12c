/* All that `hwpgo check` found out, and its verdicts. */
#ifndef CONV_ANALYSIS_ASSESSMENT_H
#define CONV_ANALYSIS_ASSESSMENT_H

#include "analysis/fitting.h"
#include "analysis/samples.h"
#include "base/buffer.h"

struct conv_verdict {
	const struct conv_criterion *criterion;
	double value;
	const char *binary; /* NULL if the value is of all binaries together */
	double limit;
	const char *remedy; /* markup; NULL if it is to record for longer */
	const char *flags;  /* the compiler's, which end the remedy; may be NULL */
	bool passed;
};

/* Zero it and set the members above the gap. */
struct conv_assessment {
	struct conv_session *session;	  /* which judges its inputs */
	const struct conv_inputs *inputs; /* of that */
	double limits[CONV_CRITERION_COUNT];
	bool needs_layout; /* density for layout is among the verdicts */

	bool profile_has_contexts; /* as it was given */
	bool contexts_are_nested;
	struct conv_sampled_binaries sampled;
	const struct conv_profile
		*profile;	   /* the given one, or else that of the samples, or NULL */
	bool is_estimate;	   /* from addresses, as the profile itself shows */
	struct conv_profile plain; /* that of the samples without its contexts, if none is given */
	struct conv_outline outline; /* of the one or the other */
	struct conv_fitting fitting;

	CONV_VECTOR(struct conv_verdict) verdicts;
	bool passed;
	double length_needed; /* as a multiple of the recording's; 1 if that will do */
	/* These are found whenever there are samples. */
	struct conv_verdict layout;
	double length_for_layout;
};

void conv_assessment_deinit(struct conv_assessment *assessment);

/* Adds an input of any kind to the session. */
struct conv_error *conv_assessment_add(struct conv_assessment *assessment,
				       struct conv_input *input);

/* If the session wants no debug info, the samples are judged for layout alone. */
struct conv_error *conv_examine(struct conv_assessment *assessment);

/* These two append to the text, and give all of it. */
const char *conv_describe_verdict(const struct conv_verdict *verdict, struct conv_buffer *text);
const char *conv_describe_remedy(const struct conv_assessment *assessment,
				 const struct conv_verdict *verdict, struct conv_buffer *text);

/* As clang sees it: by the names, or by a flag if they are hashed. */
bool conv_profile_has_unique_names(const struct conv_assessment *assessment);

/* Whether some function of the profile has a unique name in the binary. */
bool conv_binary_shares_unique_names(const struct conv_assessment *assessment);

/* The one that made most of the profile's code: gcc, rustc, or by default clang. */
enum conv_producer_kind conv_assessed_compiler(const struct conv_assessment *assessment);

/* These two append to a list, and give false if out of memory. */
bool conv_list_traits(const struct conv_assessment *assessment, struct conv_texts *traits);

/* The first flag lives in `storage`, an empty buffer. */
bool conv_list_compiler_flags(const struct conv_assessment *assessment, struct conv_buffer *storage,
			      struct conv_texts *flags);

#endif

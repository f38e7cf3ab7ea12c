/* How well the profile of `hwpgo check` fits the named binaries. */
#ifndef CMD_CHECK_FITTING_H
#define CMD_CHECK_FITTING_H

#include "check/fit.h"
#include "check/inputs.h"
#include "check/versions.h"

/* Zeroed, it is empty. */
struct fitting {
	struct conv_outlined_binaries binaries;
	/* Of the binaries, with only the worst where several are builds of one program. */
	struct conv_outline built;
	struct conv_fit fit;
	struct finding stale;
};

void fitting_deinit(struct fitting *fitting);

/* `plain_names` is as for conv_outline_binary. */
struct conv_error *fitting_add_binary(struct fitting *fitting, const struct check_request *request,
				      const struct conv_image *image,
				      const struct conv_profile *profile,
				      const struct conv_outline *plain_names);

/* Without binaries, this finds only the counts that clang would miss in any build. */
struct conv_error *measure_fit(struct fitting *fitting, const struct conv_profile *profile,
			       const struct conv_outline *outline);

#endif

/* The files that `hwpgo check` was given, told apart by content and read. */
#ifndef CMD_CHECK_INPUTS_H
#define CMD_CHECK_INPUTS_H

#include "check/outline.h"
#include "check/request.h"

/* Zeroed, they are empty. */
struct check_inputs {
	struct conv_resolver resolver;

	const char *profile_path;    /* NULL if there is no profile */
	struct conv_profile profile; /* without contexts */
	struct conv_outline outline; /* of the profile */
	bool profile_has_contexts;
	bool contexts_are_nested;
	size_t profile_flaws;	/* in how it was saved, which we read past and clang does not */
	bool profile_has_flags; /* as only the extbinary format does */

	struct text_list sample_paths; /* recordings and counts */
	struct conv_count_set counts;
	struct conv_halves halves;
};

void check_inputs_deinit(struct check_inputs *inputs);

enum exit_status read_check_inputs(struct check_request *request, struct check_inputs *inputs);

#endif

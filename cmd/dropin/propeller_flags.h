/* The flags that create_llvm_prof takes with --format=propeller. */
#ifndef CMD_DROPIN_PROPELLER_FLAGS_H
#define CMD_DROPIN_PROPELLER_FLAGS_H

#include "profiles/conversion.h"

/* Zeroed, it holds the defaults. */
struct propeller_flags {
	const char *symbol_order;
	const char *forward_distance;
	const char *backward_distance;
	bool names_modules;
	bool only_splits;
	bool only_lays_out;
	bool interleaves_functions;
	/* These steer a search that hwpgo makes in its own way, or only add remarks. */
	bool idle_flag;
	const char *idle_value;
	const char *dump_folder;

	struct conv_strings recordings;
};

extern const struct option_spec propeller_options[];

void propeller_flags_deinit(struct propeller_flags *flags);

enum exit_status apply_propeller_flags(const struct propeller_flags *flags,
				       struct conversion *conversion);

/* `list` is "A;B;..." or "@FILE", which names one in each line. */
struct conv_error *add_listed_recordings(struct propeller_flags *flags, const char *list,
					 struct text_list *inputs);

#endif

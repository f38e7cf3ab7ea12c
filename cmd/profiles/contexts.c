#include "profiles/contexts.h"

#define FIELD(member) offsetof(struct conv_build_options, member)

const struct option_spec context_options[] = {
	{ "use-dwarf-correlation", 0, OPTION_FLAG, FIELD(ignores_probes), NULL,
	  "go by lines, even if the binary has pseudo probes" },
	{ "gen-cs-nested-profile", 0, OPTION_CHOICE, FIELD(contexts.nests), NULL,
	  "nest contexts in their callers, which needs -flto=thin" },
	{ "infer-missing-frames", 0, OPTION_CHOICE, FIELD(contexts.restores_tail_calls), NULL,
	  "with =0, do not put back the frames of tail calls" },
	{ "max-search-depth", 0, OPTION_LIMIT, FIELD(contexts.tail_call_depth), "FRAMES",
	  "put back at most so many in a row; -1, any, by default" },
	{ "compress-recursion", 0, OPTION_LIMIT, FIELD(contexts.longest_recursion), "FRAMES",
	  "the longest cycle of calls to fold; -1, any, by default" },
	{ "csprof-max-context-depth", 0, OPTION_LIMIT, FIELD(contexts.depth), "FRAMES",
	  "how many callers to keep; -1, all, by default" },
	{ "csprof-max-unsymbolized-context-depth", 0, OPTION_LIMIT, FIELD(contexts.call_depth),
	  "FRAMES", "the same, not counting inlined ones (probes only)" },
	{ "csprof-merge-cold-context", 0, OPTION_CHOICE, FIELD(contexts.merges_cold), NULL,
	  "merge cold contexts; the default without the pre-inliner" },
	{ "csprof-max-cold-context-depth", 0, OPTION_LIMIT, FIELD(contexts.cold_depth), "FRAMES",
	  "how many frames they keep; 1 by default" },
	{ "profile-summary-hot-count", 0, OPTION_LIMIT, FIELD(contexts.hot.count), "NUMBER",
	  "the total below which a context is cold" },
	{ "profile-summary-cutoff-hot", 0, OPTION_LIMIT, FIELD(contexts.hot.cutoff), "PPM",
	  "or the share of all counts above it; 990000 by default" },
	{ "csspgo-preinliner", 0, OPTION_CHOICE, FIELD(contexts.pre_inlines), NULL,
	  "with =0, leave the choice of contexts to the compiler" },
	{ "use-context-cost-for-preinliner", 0, OPTION_CHOICE, FIELD(contexts.measures_code), NULL,
	  "with =0, it takes lines, not bytes, for a function's size" },
	{ "sample-profile-hot-inline-threshold", 0, OPTION_LIMIT, FIELD(contexts.hot_size), "SIZE",
	  "hot callees below 100 times this are inlined; 1500 by default" },
	{ "sample-profile-cold-inline-threshold", 0, OPTION_LIMIT, FIELD(contexts.cold_size),
	  "SIZE", "cold callees below this are inlined; 0 by default" },
	{ "sample-profile-inline-growth-limit", 0, OPTION_LIMIT, FIELD(contexts.growth_factor),
	  "FACTOR", "how far a caller may grow; 12 by default" },
	{ "sample-profile-inline-limit-min", 0, OPTION_LIMIT, FIELD(contexts.least_budget), "SIZE",
	  "any caller may grow to this; 100 by default" },
	{ "sample-profile-inline-limit-max", 0, OPTION_LIMIT, FIELD(contexts.largest_budget),
	  "SIZE", "and none beyond this; 50000 by default" },
	{ 0 },
};

enum exit_status check_context_options(const char *verb, const struct conv_build_options *build,
				       const char *obstacle)
{
	const struct conv_context_options *options = &build->contexts;
	if (conv_setting_or(options->hot.cutoff, 0) > CONV_CUTOFF_COLD)
		return misuse(verb, "--profile-summary-cutoff-hot takes a number from 0 to %d",
			      CONV_CUTOFF_COLD);
	if (conv_setting_or(options->least_budget, 0) >
	    conv_setting_or(options->largest_budget, UINT64_MAX))
		return misuse(verb, "--sample-profile-inline-limit-min is above "
				    "--sample-profile-inline-limit-max");
	/* The first option is about probes. */
	if (obstacle)
		warn_of_idle_options(context_options + 1, build, obstacle);
	else if (options->hot.count.is_given && options->hot.cutoff.is_given)
		warn_of_idle_option("profile-summary-cutoff-hot", "--profile-summary-hot-count");
	if (build->cold.count.is_given && build->cold.cutoff.is_given)
		warn_of_idle_option("profile-summary-cutoff-cold", "--profile-summary-cold-count");
	return STATUS_SUCCESS;
}

#include "profiles/tuning.h"

#include <inttypes.h>
#include <math.h>

#include "profile/density.h"

#define DEFAULT_LEAST_DENSITY 50
#define FIELD(member) offsetof(struct tuning_request, member)

const struct option_spec tuning_options[] = {
	{ "trim-cold-profile", 0, OPTION_FLAG, FIELD(trims_cold), NULL,
	  "leave out functions whose total is below the cold count" },
	{ "profile-summary-cold-count", 0, OPTION_TEXT, FIELD(cold_count), "NUMBER",
	  "the cold count" },
	{ "profile-summary-cutoff-cold", 0, OPTION_TEXT, FIELD(cold_cutoff), "PPM",
	  "or the share of all counts above it; 999999 by default" },
	{ "update-total-samples", 0, OPTION_FLAG, FIELD(recounts_totals), NULL,
	  "make each total the sum of its lines" },
	{ "show-density", 0, OPTION_FLAG, FIELD(shows_density), NULL,
	  "print the mean line count of hot functions" },
	{ "profile-density-threshold", 0, OPTION_TEXT, FIELD(least_density_text), "NUMBER",
	  "warn below this density; 50 by default" },
	{ "profile-density-cutoff-hot", 0, OPTION_TEXT, FIELD(density_cutoff_text), "PPM",
	  "the share that those functions hold; 990000 by default" },
	{ 0 },
};

static enum exit_status read_least_density(const char *verb, struct tuning_request *request)
{
	const char *text = request->least_density_text;
	request->least_density = DEFAULT_LEAST_DENSITY;
	if (!text)
		return STATUS_SUCCESS;
	char *end;
	request->least_density = strtod(text, &end);
	if (*end || !isfinite(request->least_density) || request->least_density < 0)
		return misuse(verb, "--profile-density-threshold takes a number, not \"%s\"", text);
	return STATUS_SUCCESS;
}

enum exit_status complete_tuning_request(const char *verb, struct tuning_request *request,
					 struct conv_build_options *build)
{
	build->trims_cold = request->trims_cold;
	build->recounts_totals = request->recounts_totals;
	build->cold = (struct conv_threshold){ .count.is_given = request->cold_count != NULL,
					       .cutoff.is_given = request->cold_cutoff != NULL };
	TRY_STATUS(read_number_option(verb, "profile-summary-cold-count", request->cold_count, 0,
				      INT64_MAX, &build->cold.count.value));
	TRY_STATUS(read_count_option(verb, "profile-summary-cutoff-cold", request->cold_cutoff,
				     CONV_CUTOFF_COLD, &build->cold.cutoff.value));

	request->warns_of_density |= request->shows_density || request->least_density_text ||
				     request->density_cutoff_text;
	request->density_cutoff = CONV_CUTOFF_HOT;
	TRY_STATUS(read_count_option(verb, "profile-density-cutoff-hot",
				     request->density_cutoff_text, CONV_CUTOFF_WHOLE,
				     &request->density_cutoff));
	return read_least_density(verb, request);
}

struct conv_error *report_density(void *context, const struct conv_profile *profile,
				  const struct conv_output *output)
{
	const struct tuning_request *request = context;
	if (!request->warns_of_density)
		return NULL;
	double density;
	CONV_TRY(conv_profile_density(profile, request->density_cutoff, &density));
	if (density > 0 && density < request->least_density)
		conv_warn(&warning_log, CONV_WEAK_PROFILE,
			  "%s: its density is %.1f, so it would optimize better with %.1fx more "
			  "samples; record for longer, or sample more often",
			  output->name, density, request->least_density / density);
	/* Scripts parse this line, so it is llvm-profgen's. */
	if (request->shows_density)
		print_line(output->destination ? stdout : stderr,
			   "Functions with density >= %.1f account for %.2f%% total sample counts.",
			   density, conv_percent(request->density_cutoff, CONV_CUTOFF_WHOLE));
	return NULL;
}

#define BUILD(member) offsetof(struct conv_build_options, member)

const struct option_spec context_options[] = {
	{ "use-dwarf-correlation", 0, OPTION_FLAG, BUILD(ignores_probes), NULL,
	  "go by lines, even if the binary has pseudo probes" },
	{ "gen-cs-nested-profile", 0, OPTION_CHOICE, BUILD(contexts.nests), NULL,
	  "nest contexts in their callers, which needs -flto=thin" },
	{ "infer-missing-frames", 0, OPTION_CHOICE, BUILD(contexts.restores_tail_calls), NULL,
	  "with =0, do not put back the frames of tail calls" },
	{ "max-search-depth", 0, OPTION_LIMIT, BUILD(contexts.tail_call_depth), "FRAMES",
	  "put back at most so many in a row; -1, any, by default" },
	{ "compress-recursion", 0, OPTION_LIMIT, BUILD(contexts.longest_recursion), "FRAMES",
	  "the longest cycle of calls to fold; -1, any, by default" },
	{ "csprof-max-context-depth", 0, OPTION_LIMIT, BUILD(contexts.depth), "FRAMES",
	  "how many callers to keep; -1, all, by default" },
	{ "csprof-max-unsymbolized-context-depth", 0, OPTION_LIMIT, BUILD(contexts.call_depth),
	  "FRAMES", "the same, not counting inlined ones (probes only)" },
	{ "csprof-merge-cold-context", 0, OPTION_CHOICE, BUILD(contexts.merges_cold), NULL,
	  "merge cold contexts; the default without the pre-inliner" },
	{ "csprof-max-cold-context-depth", 0, OPTION_LIMIT, BUILD(contexts.cold_depth), "FRAMES",
	  "how many frames they keep; 1 by default" },
	{ "profile-summary-hot-count", 0, OPTION_LIMIT, BUILD(contexts.hot.count), "NUMBER",
	  "the total below which a context is cold" },
	{ "profile-summary-cutoff-hot", 0, OPTION_LIMIT, BUILD(contexts.hot.cutoff), "PPM",
	  "or the share of all counts above it; 990000 by default" },
	{ "csspgo-preinliner", 0, OPTION_CHOICE, BUILD(contexts.pre_inlines), NULL,
	  "with =0, leave the choice of contexts to the compiler" },
	{ "use-context-cost-for-preinliner", 0, OPTION_CHOICE, BUILD(contexts.measures_code), NULL,
	  "with =0, it takes lines, not bytes, for a function's size" },
	{ "sample-profile-hot-inline-threshold", 0, OPTION_LIMIT, BUILD(contexts.hot_size), "SIZE",
	  "hot callees below 100 times this are inlined; 1500 by default" },
	{ "sample-profile-cold-inline-threshold", 0, OPTION_LIMIT, BUILD(contexts.cold_size),
	  "SIZE", "cold callees below this are inlined; 0 by default" },
	{ "sample-profile-inline-growth-limit", 0, OPTION_LIMIT, BUILD(contexts.growth_factor),
	  "FACTOR", "how far a caller may grow; 12 by default" },
	{ "sample-profile-inline-limit-min", 0, OPTION_LIMIT, BUILD(contexts.least_budget), "SIZE",
	  "any caller may grow to this; 100 by default" },
	{ "sample-profile-inline-limit-max", 0, OPTION_LIMIT, BUILD(contexts.largest_budget),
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

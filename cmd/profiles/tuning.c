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

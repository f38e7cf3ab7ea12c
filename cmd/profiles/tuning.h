/* llvm-profgen's options for trimming, density, pseudo probes and calling contexts. */
#ifndef CMD_PROFILES_TUNING_H
#define CMD_PROFILES_TUNING_H

#include "common/options.h"
#include "session/session.h"

struct tuning_request {
	bool trims_cold;
	bool recounts_totals;
	const char *cold_count;
	const char *cold_cutoff;
	bool shows_density;
	bool warns_of_density; /* also when not asked, as llvm-profgen does */
	const char *least_density_text;
	const char *density_cutoff_text;

	/* Ready once the request is completed: */
	double least_density;
	uint64_t density_cutoff;
};

/* Their values are a struct tuning_request. */
extern const struct option_spec tuning_options[];

enum exit_status complete_tuning_request(const char *verb, struct tuning_request *request,
					 struct conv_build_options *build);

/* Listens to a session: shows the density and warns of a low one, if the request wants that. */
struct conv_error *report_density(void *context, const struct conv_profile *profile,
				  const struct conv_output *output);

/* Their values are a struct conv_build_options. */
extern const struct option_spec context_options[];

/* `obstacle` is the option that rules out calling contexts, or NULL. */
enum exit_status check_context_options(const char *verb, const struct conv_build_options *build,
				       const char *obstacle);

#endif

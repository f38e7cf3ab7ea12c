#include "profiles/conversion.h"

#include "profiles/contexts.h"
#include "profiles/production.h"
#include "profiles/unsymbolized.h"

static struct conv_error *make_profiles(const struct sources *sources,
					const struct profile_request *request)
{
	CONV_CLEANUP(production_deinit) struct production production = { 0 };
	CONV_TRY(production_begin(&production, request, sources->inputs));
	CONV_CLEANUP(conv_count_set_deinit) struct conv_count_set counts = { 0 };
	if (sources->count)
		sources->count->options.uses_call_stacks =
			!request->binary.options.ignores_call_stacks;
	CONV_TRY(add_sources(sources, &production.resolver, &counts));
	conv_resolver_release(&production.resolver);
	if (request->skips_symbolization)
		return write_unsymbolized(&production, &counts, sources->uses_offsets);
	return production_finish(&production, &counts);
}

void conversion_init(struct conversion *conversion, bool takes_recordings)
{
	struct count_request *count = &conversion->count;
	conversion->sources = sources_of(&count->read.inputs, takes_recordings ? count : NULL);
}

void conversion_deinit(struct conversion *conversion)
{
	run_request_deinit(&conversion->run);
	profile_request_deinit(&conversion->profile);
	count_request_deinit(&conversion->count);
	conv_vector_deinit(&conversion->sources.text_counts);
}

enum exit_status parse_conversion(struct conversion *conversion, const char *introduction,
				  const struct option_group *more, char **arguments)
{
	bool takes_recordings = conversion->sources.count != NULL;
	const struct option_group groups[] = {
		{ "Recordings", takes_recordings ? read_options : NULL, &conversion->count.read },
		{ "Counting", takes_recordings ? count_options : NULL, &conversion->count },
		{ "Counts as text", text_counts_options, &conversion->sources },
		{ "Binary and event", binary_options, &conversion->profile.binary },
		{ "Finding files", search_options, &conversion->profile.search },
		{ "Output", profile_options, &conversion->profile },
		{ "Probes and calling contexts", context_options, &conversion->profile.build,
		  .is_advanced = true },
		{ "Trimming and density", tuning_options, &conversion->profile.tuning,
		  .is_advanced = true },
		{ "Running", run_options, &conversion->run },
		more ? *more : (struct option_group){ 0 },
		{ 0 },
	};
	struct command_line line = {
		.verb = takes_recordings ? "convert" : "emit",
		.introduction = introduction,
		.groups = groups,
		.operands = conversion->sources.inputs,
	};
	return parse_command_line(&line, arguments);
}

enum exit_status run_conversion(const char *verb, struct conversion *conversion)
{
	TRY_STATUS(complete_run_request(verb, &conversion->run));
	TRY_STATUS(finish(
		search_beside_inputs(&conversion->profile.search, conversion->sources.inputs)));
	TRY_STATUS(complete_profile_request(verb, &conversion->profile, &conversion->run));
	TRY_STATUS(complete_sources(verb, &conversion->sources, &conversion->run));
	return finish(make_profiles(&conversion->sources, &conversion->profile));
}

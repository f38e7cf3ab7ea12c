#include "profiles/conversion.h"

#include "profiles/own_code.h"
#include "profiles/production.h"
#include "profiles/unsymbolized.h"

/* Each image that the code test finds holds a descriptor, so they are closed on return. */
static struct conv_error *gather(const struct sources *sources, const struct production *production,
				 struct conv_count_set *counts)
{
	const struct profile_request *request = production->request;
	CONV_CLEANUP(own_code_deinit) struct own_code code = {
		.named = &production->images,
		.only_one_matters = production->images.count == 1 && !request->takes_all_modules,
		.search = request->takes_all_modules ? &request->search.options : NULL,
	};
	return add_sources(sources, &production->images, own_code_test(&code), counts);
}

struct conv_error *make_profiles(const struct sources *sources,
				 const struct profile_request *request)
{
	CONV_CLEANUP(production_deinit) struct production production = { 0 };
	CONV_TRY(production_begin(&production, request, sources->inputs));
	CONV_CLEANUP(conv_count_set_deinit) struct conv_count_set counts = { 0 };
	CONV_TRY(gather(sources, &production, &counts));
	if (request->skips_symbolization)
		return write_unsymbolized(&production, &counts, sources->uses_offsets);
	return production_finish(&production, &counts);
}

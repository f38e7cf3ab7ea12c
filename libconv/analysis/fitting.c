#include "analysis/fitting.h"

#include "profile/outline/binary.h"

void conv_fitting_deinit(struct conv_fitting *fitting)
{
	conv_outlined_binaries_deinit(&fitting->binaries);
	conv_outline_deinit(&fitting->built);
	conv_fit_deinit(&fitting->fit);
}

static struct conv_error *outline_binary(struct conv_outlined_binary *binary,
					 const struct conv_session *session,
					 const struct conv_image *image,
					 const struct conv_profile *profile,
					 const struct conv_outline *plain_names)
{
	struct conv_outline *outline = &binary->outline;
	if (profile->probe_based && conv_image_has_probes(image))
		return conv_outline_probes(outline, image, plain_names);
	if (profile->probe_based)
		conv_warn(
			session->log, CONV_THIN_DEBUG_INFO,
			"%s: has no pseudo probes, so only the names of functions are compared; build it "
			"with -fpseudo-probe-for-profiling",
			conv_image_path(image));
	struct conv_debuginfo_options options = { .thread_count = session->thread_count,
						  .log = session->log,
						  .progress = session->progress };
	if (profile->gcov_version)
		return conv_outline_gcc_binary(outline, image, profile, options,
					       &binary->gcov_version);
	return conv_outline_binary(outline, image, plain_names, options);
}

struct conv_error *conv_fitting_add_binary(struct conv_fitting *fitting,
					   const struct conv_session *session,
					   const struct conv_image *image,
					   const struct conv_profile *profile,
					   const struct conv_outline *plain_names)
{
	struct conv_outlined_binary binary = { .path = conv_image_path(image) };
	struct conv_error *error = outline_binary(&binary, session, image, profile, plain_names);
	if (!error && !conv_vector_push(&fitting->binaries, binary))
		error = conv_error_no_memory();
	if (error)
		conv_outline_deinit(&binary.outline);
	return error;
}

/* `chosen` may be NULL. */
static bool is_rival(const struct conv_outlined_binary *binary,
		     const struct conv_outlined_binary *chosen)
{
	return chosen && binary != chosen && conv_are_versions(binary, chosen);
}

/* Fills a zeroed trial for the binaries, but for the other builds of `chosen`, unless it is NULL.
 */
static struct conv_error *try_with(struct conv_fitting *trial,
				   const struct conv_outlined_binaries *binaries,
				   const struct conv_outlined_binary *chosen,
				   const struct conv_profile *profile,
				   const struct conv_outline *outline)
{
	conv_vector_for_each(binary, binaries) {
		if (!is_rival(binary, chosen))
			CONV_TRY(conv_outline_add(&trial->built, &binary->outline));
	}
	CONV_TRY(conv_measure_fit(profile, outline, &trial->built, &trial->fit));
	trial->stale = (struct conv_finding){ trial->fit.stale, chosen ? chosen->path : NULL };
	conv_vector_for_each(binary, binaries) {
		struct conv_function_fit own = conv_fit_within(&trial->fit, &binary->outline);
		if (!chosen || binary == chosen)
			conv_consider_binary(&trial->stale, binary->path, own.outdated, own.counts,
					     trial->fit.all_counts);
	}
	return NULL;
}

/* Together, an old and a new build have every line of the profile, so each must do alone. */
static struct conv_error *try_without_rivals(struct conv_fitting *fitting,
					     const struct conv_outlined_binary *chosen,
					     const struct conv_profile *profile,
					     const struct conv_outline *outline)
{
	bool has_rival = false;
	conv_vector_for_each(binary, &fitting->binaries)
		has_rival |= is_rival(binary, chosen);
	if (!has_rival)
		return NULL;
	CONV_CLEANUP(conv_fitting_deinit) struct conv_fitting trial = { 0 };
	CONV_TRY(try_with(&trial, &fitting->binaries, chosen, profile, outline));
	if (trial.stale.value <= fitting->stale.value)
		return NULL;
	struct conv_fitting milder = *fitting;
	*fitting = trial;
	fitting->binaries = milder.binaries;
	milder.binaries = trial.binaries;
	trial = milder;
	return NULL;
}

struct conv_error *conv_fitting_measure(struct conv_fitting *fitting,
					const struct conv_profile *profile,
					const struct conv_outline *outline)
{
	if (fitting->binaries.count <= 1) {
		const struct conv_outline *built = outline;
		if (fitting->binaries.count == 1) {
			fitting->built = fitting->binaries.items[--fitting->binaries.count].outline;
			built = &fitting->built;
		}
		CONV_TRY(conv_measure_fit(profile, outline, built, &fitting->fit));
		fitting->stale.value = fitting->fit.stale;
		return NULL;
	}
	CONV_TRY(conv_compare_binaries(&fitting->binaries, outline));
	CONV_TRY(try_with(fitting, &fitting->binaries, NULL, profile, outline));
	conv_vector_for_each(binary, &fitting->binaries)
		CONV_TRY(try_without_rivals(fitting, binary, profile, outline));
	return NULL;
}

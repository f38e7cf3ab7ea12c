#include "profiles/production.h"

#include <inttypes.h>

#include "binary/module_name.h"
#include "common/summary.h"
#include "emit/shared_choice.h"
#include "profiles/combined.h"

/* One kind of profile, such as that of mispredictions, for all the binaries. */
struct series {
	struct production *production;
	const struct conv_count_set *counts;
	struct conv_emit_options options;
	const char *path; /* of the combined profile, or NULL for one in the folder per binary */

	struct conv_claims claims;
	struct conv_shared_choice choice; /* unless there is just one binary */
	struct combined_profile combined;
	size_t binaries_done;
	struct conv_log log;
	bool warned_of_weakness;
};

void production_deinit(struct production *production)
{
	profile_files_deinit(&production->files);
	conv_resolver_deinit(&production->resolver);
}

static void series_deinit(struct series *series)
{
	conv_claims_deinit(&series->claims);
	conv_shared_choice_deinit(&series->choice);
	combined_profile_deinit(&series->combined);
}

/* Without symbolization, a debug file is still welcome for its symbols. */
static struct conv_error *open_binary(struct production *production, const char *path)
{
	const struct profile_request *request = production->request;
	conv_begin_phase(request->build.progress, "reading symbols", path, 0);
	struct conv_error *error = conv_resolver_add(&production->resolver, path, true);
	if (!error || !request->skips_symbolization || conv_error_kind(error) != CONV_NO_DEBUG_INFO)
		return error;
	conv_error_destroy(error);
	return conv_resolver_add(&production->resolver, path, false);
}

struct conv_error *production_begin(struct production *production,
				    const struct profile_request *request,
				    const struct text_list *inputs)
{
	production->request = request;
	production->resolver =
		(struct conv_resolver){ PTHREAD_MUTEX_INITIALIZER, request->search.options,
					request->binary.options.match, request->takes_all_modules,
					request->build.ignores_probes };
	production->files = (struct profile_files){ .request = request, .inputs = inputs };
	conv_vector_for_each(path, &request->binary.paths)
		CONV_TRY(open_binary(production, *path));
	if (request->build_id.size > 0)
		conv_image_assume_build_id(production->resolver.named.items[0], &request->build_id);
	CONV_TRY(request->output ? profile_files_open(&production->files, request->output)
				 : output_make_folder(request->output_folder));
	if (request->mispredict_output)
		CONV_TRY(profile_files_open(&production->files, request->mispredict_output));
	return NULL;
}

static bool has_one_binary(const struct production *production)
{
	return production->resolver.named.count == 1 && !production->request->takes_all_modules;
}

/* A recording without branches is one cause, however many binaries it weakens. */
static void pass_on_warning(void *context, const char *code, const char *message)
{
	struct series *series = context;
	bool is_of_weakness = strcmp(code, conv_code_name(CONV_WEAK_PROFILE)) == 0;
	if (!(is_of_weakness && series->warned_of_weakness))
		warning_log.warn(warning_log.context, code, message);
	series->warned_of_weakness |= is_of_weakness;
}

static struct conv_error *keep_profile(struct series *series, const char *name,
				       const struct conv_profile *profile,
				       const struct conv_emit_summary *summary)
{
	struct profile_files *files = &series->production->files;
	series->binaries_done++;
	if (!series->path)
		return profile_files_write_in_folder(files, name, profile);
	if (has_one_binary(series->production))
		return profile_files_write(files, series->path, profile);
	return combined_profile_add(&series->combined, profile, summary, name);
}

static bool is_lack_of_samples(const struct conv_error *error)
{
	return conv_error_kind(error) == CONV_BINARY_ABSENT ||
	       conv_error_kind(error) == CONV_NO_SAMPLES;
}

/* A binary that was recorded in another way than the others is converted as if it were alone. */
static struct conv_error *emit_one_of_several(struct series *series, const struct conv_image *image,
					      const struct conv_emit_options *own,
					      struct conv_profile *profile,
					      struct conv_emit_summary *summary)
{
	bool differs;
	CONV_TRY(conv_differs_from_choice(&series->choice, &series->claims, image, own->select,
					  &differs));
	struct conv_emit_options options = *own;
	if (!differs)
		conv_follow_choice(&series->choice, &options.select);
	return conv_emit(series->counts, image, &options, profile, summary);
}

/* `fault` gets an error that concerns only this binary; the result, one that ends the series. */
static struct conv_error *add_binary(struct series *series, const struct conv_image *image,
				     const char *name, struct conv_emit_options options,
				     struct conv_error **fault)
{
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile profile = { 0 };
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	bool is_alone = has_one_binary(series->production);
	struct conv_error *error =
		is_alone ? conv_emit(series->counts, image, &options, &profile, &summary)
			 : emit_one_of_several(series, image, &options, &profile, &summary);
	if (!error && !is_alone)
		print_line(stderr, "binary:    %s", conv_image_path(image));
	if (!error || is_alone)
		print_summary(&summary);
	if (error) {
		enum conv_code kind = conv_error_kind(error);
		if (is_alone || kind == CONV_NO_MEMORY || kind == CONV_AMBIGUOUS)
			return error;
		*fault = error;
		return NULL;
	}
	return keep_profile(series, name, &profile, &summary);
}

static struct conv_error *warn_of_no_profile(struct series *series, const struct conv_image *image)
{
	const char *path = conv_image_path(image);
	const struct conv_match_options *match = &series->options.select.match;
	struct conv_sample_counts own;
	CONV_TRY(conv_claims_count_samples(&series->claims, image, match, &own));
	uint64_t samples = CONV_MAX(own.by_address, own.by_branches);
	const char *rival = conv_claims_rival(&series->claims, image, match);
	if (samples > 0)
		conv_warn(&warning_log, CONV_BINARY_ABSENT,
			  "%s: has %" PRIu64 " sample%s, but none that this profile can use, and "
			  "gets no profile; convert it alone to see why",
			  path, samples, conv_plural(samples));
	else if (rival)
		conv_warn(&warning_log, CONV_BINARY_ABSENT,
			  "%s: has no samples but those counted for %s, and gets no profile", path,
			  rival);
	else
		conv_warn(&warning_log, CONV_BINARY_ABSENT,
			  "%s: has no samples, and gets no profile", path);
	return NULL;
}

/* A build may name all its binaries, whichever of them the training run used. */
static struct conv_error *add_named(struct series *series, const struct conv_image *image)
{
	const char *path = conv_image_path(image);
	const struct conv_match_options *match = &series->options.select.match;
	struct conv_error *fault = NULL;
	CONV_TRY(add_binary(series, image, conv_file_name(path), series->options, &fault));
	if (!fault)
		return conv_claims_take(&series->claims, image, match, path);
	if (!is_lack_of_samples(fault))
		return fault;
	conv_error_destroy(fault);
	return warn_of_no_profile(series, image);
}

/* The recording knows the kernel and its modules by other names than their files have. */
static const char *profile_name(const struct conv_image *image, const char *recorded_path)
{
	if (conv_starts_with(recorded_path, CONV_KERNEL_PATH))
		return "vmlinux";
	const char *path = conv_image_path(image);
	return conv_ends_with(path, ".ko") ? conv_file_name(path)
					   : conv_recorded_file_name(recorded_path);
}

static struct conv_error *convert_candidate(struct series *series,
					    const struct conv_candidate *candidate,
					    struct conv_error **fault)
{
	const struct conv_module_identity *identity = candidate->identity;
	const struct conv_image *image;
	*fault = conv_resolver_open(&series->production->resolver, identity, true, &image);
	if (*fault)
		return NULL;

	struct conv_emit_options options = series->options;
	if (identity->build_id.size == 0) {
		options.select.match.module_paths = &identity->path;
		options.select.match.module_path_count = 1;
	}
	options.select.match.is_kernel = conv_starts_with(identity->path, CONV_KERNEL_PATH);
	/* The file is the recorded build, and another build of its name is a candidate itself. */
	if (identity->build_id.size > 0 && !identity->has_mixed_builds)
		options.select.match.ignore_build_id = false;
	struct conv_error *error =
		add_binary(series, image, profile_name(image, identity->path), options, fault);
	if (!error && !*fault)
		error = conv_claims_take(&series->claims, image, &options.select.match,
					 identity->path);
	conv_resolver_release(&series->production->resolver);
	return error;
}

static struct conv_error *add_candidate(struct series *series,
					const struct conv_candidate *candidate,
					struct conv_buffer *reason)
{
	const char *path = candidate->identity->path;
	if (strcmp(path, CONV_ANONYMOUS_PATH) == 0 || strcmp(path, "[vdso]") == 0) {
		conv_buffer_format(reason, "%s: has no file", path);
		return NULL;
	}
	struct conv_error *fault = NULL;
	CONV_TRY(convert_candidate(series, candidate, &fault));
	if (!fault || conv_error_kind(fault) == CONV_NO_MEMORY)
		return fault;
	conv_buffer_append_text(reason, conv_error_message(fault));
	conv_error_destroy(fault);
	return NULL;
}

static const char *advice_for(const struct conv_module_identity *skipped)
{
	bool is_memory = strcmp(skipped->path, CONV_ANONYMOUS_PATH) == 0 ||
			 conv_path_is_memfd(skipped->path);
	return is_memory && !conv_extent_is_empty(skipped->code.mapped)
		       ? "; if a binary's code was moved there, name that with --binary"
		       : "";
}

static struct conv_error *add_candidates(struct series *series)
{
	CONV_AUTO_VECTOR struct conv_candidates candidates = { 0 };
	CONV_TRY(conv_list_candidates(series->counts, series->claims.owners, &candidates));
	CONV_AUTO_BUFFER struct conv_buffer reason = { 0 };
	conv_vector_for_each(candidate, &candidates) {
		/* An earlier candidate may be the same file under another spelling. */
		if (series->claims.owners[candidate->module])
			continue;
		reason.bytes.count = 0;
		CONV_TRY(add_candidate(series, candidate, &reason));
		if (reason.bytes.count > 0)
			print_line(stderr, "skipped:   %.1f%% of samples, in %s%s",
				   conv_percent(candidate->samples, series->counts->samples_read),
				   conv_buffer_text(&reason), advice_for(candidate->identity));
	}
	return conv_buffer_status(&reason);
}

static struct conv_error *run_series(struct production *production,
				     const struct conv_count_set *counts,
				     const struct conv_select_options *select, const char *path)
{
	CONV_CLEANUP(series_deinit) struct series series = {
		.production = production,
		.counts = counts,
		.options = { *select, production->request->build },
		.path = path,
	};
	series.log = (struct conv_log){ pass_on_warning, &series };
	series.options.build.log = &series.log;
	CONV_TRY(conv_claims_init(&series.claims, counts, &production->resolver.named,
				  &select->match));
	series.options.select.match.owners = series.claims.owners;
	if (!has_one_binary(production))
		CONV_TRY(conv_choose_for_all(&series.claims, production->request->takes_all_modules,
					     select, &series.choice));

	conv_vector_for_each(image, &production->resolver.named)
		CONV_TRY(add_named(&series, *image));
	if (production->request->takes_all_modules)
		CONV_TRY(add_candidates(&series));
	if (series.binaries_done == 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"no binary has both samples and debug info; `hwpgo inspect` lists "
			"the modules that have samples");
	if (!path || has_one_binary(production))
		return NULL;
	CONV_TRY(combined_profile_finish(&series.combined));
	return profile_files_write(&production->files, path, &series.combined.profile);
}

struct conv_error *production_finish(struct production *production,
				     const struct conv_count_set *counts)
{
	const struct profile_request *request = production->request;
	struct conv_select_options select = request->binary.options;
	CONV_TRY(run_series(production, counts, &select, request->output));
	if (request->mispredict_output) {
		select.event_names = request->mispredict_events.all.items;
		select.event_name_count = request->mispredict_events.all.count;
		select.evidence = CONV_FROM_LEADING_IP;
		select.needs_mispredictions = true;
		CONV_TRY(run_series(production, counts, &select, request->mispredict_output));
	}
	return profile_files_commit(&production->files);
}

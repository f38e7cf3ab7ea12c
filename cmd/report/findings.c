#include "report/findings.h"

#include "report/branches.h"

enum {
	FUNCTIONS_LISTED_UNASKED = 3,
	PLACED_PERCENT_MIN = 95,
};

void findings_deinit(struct findings *findings)
{
	conv_mispredicts_deinit(&findings->mispredicts);
	conv_difference_deinit(&findings->difference);
	subject_deinit(&findings->old);
	conv_vector_deinit(&findings->listed);
	subject_deinit(&findings->subject);
	conv_source_files_deinit(&findings->sources);
	conv_vector_for_each(debuginfo, &findings->debuginfos)
		conv_debuginfo_destroy(*debuginfo);
	conv_vector_deinit(&findings->debuginfos);
	conv_resolver_deinit(&findings->resolver);
}

static struct conv_error *open_binaries(struct findings *findings)
{
	const struct report_request *request = findings->request;
	conv_vector_for_each(path, &request->binary.paths) {
		conv_begin_phase(request->run.progress, "reading symbols", *path, 0);
		CONV_TRY(conv_resolver_add(&findings->resolver, *path, true));
	}
	findings->image = findings->resolver.named.items[0];
	findings->sources = (struct conv_source_files){
		.folders = request->source_folders.items,
		.folder_count = request->source_folders.count,
		.sysroot = request->search.options.sysroot,
		.binaries = request->binary.paths.items,
		.binary_count = request->binary.paths.count,
	};
	return NULL;
}

static struct conv_error *open_debuginfo(struct findings *findings, const struct conv_image *image)
{
	const struct run_request *run = &findings->request->run;
	conv_begin_phase(run->progress, "finding source lines", conv_image_path(image), 0);
	/* A conversion has read the same debug info, and has given its warnings. */
	bool was_read = findings->subject.summary.is_filled && !findings->subject.has_profile;
	struct conv_debuginfo_options options = { .thread_count = run->thread_count,
						  .log = was_read ? NULL : &warning_log,
						  .progress = run->progress };
	if (!conv_vector_push(&findings->debuginfos, NULL))
		return conv_error_no_memory();
	return conv_debuginfo_open_with(image, options, conv_vector_last(&findings->debuginfos));
}

static struct conv_error *check_fit(const struct findings *findings)
{
	const struct subject *subject = &findings->subject;
	if (!findings->image || !subject->has_profile)
		return NULL;
	const char *binary = findings->request->binary_path;
	const char *others = findings->resolver.named.count > 1 ? ", and each other binary" : "";
	if (subject->hotspots.placed_total == 0)
		return conv_error_create(
			CONV_WRONG_BUILD,
			"%s%s: has no function that ran in %s; give the binary that was "
			"recorded, or leave --binary out",
			binary, others, subject->name);
	double percent = conv_percent(subject->hotspots.placed_total, subject->hotspots.total);
	if (percent < PLACED_PERCENT_MIN)
		conv_warn(
			&warning_log, CONV_WRONG_BUILD,
			"%s%s: lacks the functions that have %.1f%% of the weight of %s, so those "
			"get no source; give --binary for each that was recorded",
			binary, others, 100 - percent, subject->name);
	return NULL;
}

static bool is_called(const struct conv_hot_function *function, const char *name)
{
	size_t length = strlen(name);
	return strcmp(function->symbol, name) == 0 ||
	       (conv_starts_with(function->name, name) &&
		(function->name[length] == '\0' || function->name[length] == '('));
}

static bool has_in_short_name(const struct conv_hot_function *function, const char *name)
{
	return strstr(function->short_name, name) != NULL;
}

static bool has_in_name(const struct conv_hot_function *function, const char *name)
{
	return strstr(function->name, name) != NULL;
}

/* Only the closest kind of match counts. */
static struct conv_error *list_named(struct findings *findings, const char *name)
{
	static bool (*const tests[])(const struct conv_hot_function *,
				     const char *) = { is_called, has_in_short_name, has_in_name };
	size_t before = findings->listed.count;
	for (size_t i = 0; i < CONV_ARRAY_COUNT(tests); i++) {
		conv_vector_for_each(function, &findings->subject.hotspots.functions) {
			if (tests[i](*function, name) &&
			    !conv_vector_push(&findings->listed, *function))
				return conv_error_no_memory();
		}
		if (findings->listed.count > before)
			return NULL;
	}
	return conv_error_create(
		CONV_NO_SAMPLES,
		"%s: has no function with \"%s\" in its name; --json lists them all",
		findings->subject.name, name);
}

static int compare_by_own_weight(const void *left, const void *right)
{
	const struct conv_hot_function *a = *(const struct conv_hot_function *const *)left;
	const struct conv_hot_function *b = *(const struct conv_hot_function *const *)right;
	return a->self != b->self ? CONV_COMPARE(b->self, a->self) : CONV_COMPARE(a->rank, b->rank);
}

static bool has_source_lines(const struct conv_hot_function *function)
{
	return function->self > 0 && function->line_count > 0 && function->lines[0].line > 0;
}

static struct conv_error *choose_listed(struct findings *findings)
{
	const struct report_request *request = findings->request;
	conv_vector_for_each(name, &request->function_names)
		CONV_TRY(list_named(findings, *name));
	if (request->function_names.count > 0 || !request->shows_hotspots || request->as_html)
		return NULL;
	conv_vector_for_each(function, &findings->subject.hotspots.functions) {
		if (has_source_lines(*function) && !conv_vector_push(&findings->listed, *function))
			return conv_error_no_memory();
	}
	conv_vector_sort(&findings->listed, compare_by_own_weight);
	findings->listed.count = CONV_MIN(findings->listed.count, (size_t)FUNCTIONS_LISTED_UNASKED);
	return NULL;
}

static struct conv_error *compare_with_old(struct findings *findings)
{
	const char *path = findings->request->old_input;
	struct text_list inputs = { .items = &path, .count = 1 };
	struct subject *old = &findings->old;
	CONV_TRY(subject_read(old, &inputs, &findings->resolver, findings->request));
	CONV_TRY(subject_convert(old, &findings->resolver.named, findings->request));
	CONV_TRY(subject_find_hotspots(old, &findings->resolver.named, &findings->debuginfos));
	if (old->hotspots.has_probes != findings->subject.hotspots.has_probes)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s and %s: one counts probes and the other lines; compare two "
			"profiles of one kind",
			old->name, findings->subject.name);
	return conv_difference_find(&findings->difference, &old->hotspots,
				    &findings->subject.hotspots);
}

struct conv_error *findings_gather(struct findings *findings, const struct report_request *request)
{
	findings->request = request;
	findings->resolver =
		(struct conv_resolver){ PTHREAD_MUTEX_INITIALIZER, request->search.options,
					request->binary.options.match };
	bool needs_profile =
		request->shows_hotspots || request->old_input || request->function_names.count > 0;
	struct subject *subject = &findings->subject;
	if (request->binary_path)
		CONV_TRY(open_binaries(findings));
	CONV_TRY(subject_read(subject, &request->read.inputs, &findings->resolver, request));
	if (!subject->has_counts)
		CONV_TRY(refuse_filter(&request->read, subject->name));
	if (needs_profile)
		CONV_TRY(subject_convert(subject, &findings->resolver.named, request));
	conv_vector_for_each(image, &findings->resolver.named)
		CONV_TRY(open_debuginfo(findings, *image));
	if (needs_profile) {
		CONV_TRY(subject_find_hotspots(subject, &findings->resolver.named,
					       &findings->debuginfos));
		CONV_TRY(check_fit(findings));
		CONV_TRY(choose_listed(findings));
	}
	if (request->old_input)
		CONV_TRY(compare_with_old(findings));
	if (request->shows_mispredicts)
		CONV_TRY(find_mispredicts(findings));
	conv_vector_for_each(debuginfo, &findings->debuginfos)
		CONV_TRY(conv_debuginfo_check_unchanged(*debuginfo));
	return NULL;
}

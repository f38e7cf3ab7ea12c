#include "api/options.h"

#include <limits.h>

#include "profile/gcov.h"
#include "trace/folder.h"

/* Copies into an arena. The first failure is kept, and checked once. */
struct copier {
	struct conv_arena *arena;
	bool has_failed;
};

static struct conv_error *refuse(const char *reason)
{
	return conv_error_create(CONV_UNSUPPORTED, "options: %-s", reason);
}

struct conv_error *conv_copy_sized(void *copy, size_t size, const void *given)
{
	size_t given_size;
	memcpy(&given_size, given, sizeof(given_size));
	memset(copy, 0, size);
	memcpy(copy, given, CONV_MIN(size, given_size));
	if (given_size < sizeof(given_size) || given_size % sizeof(void *) != 0)
		return refuse("their size is not set; set it to their sizeof");
	for (size_t i = size; i < given_size; i++) {
		if (((const uint8_t *)given)[i] != 0)
			return refuse(
				"a field is set that this library does not know; install a later one");
	}
	return NULL;
}

static void *copy_bytes(struct copier *copier, const void *bytes, size_t size)
{
	void *copy = size > 0 ? conv_arena_allocate(copier->arena, size) : NULL;
	copier->has_failed |= size > 0 && !copy;
	return copy ? memcpy(copy, bytes, size) : NULL;
}

static const char *copy_text(struct copier *copier, const char *text)
{
	return text ? copy_bytes(copier, text, strlen(text) + 1) : NULL;
}

static const char **copy_list(struct copier *copier, const char *const *list, size_t *count)
{
	for (*count = 0; list && list[*count];)
		++*count;
	const char **copy =
		(const char **)copy_bytes(copier, (const void *)list, *count * sizeof(*list));
	for (size_t i = 0; copy && i < *count; i++)
		copy[i] = copy_text(copier, list[i]);
	return copy;
}

static struct conv_time_bound bound_of(struct conv_time_limit limit)
{
	return (struct conv_time_bound){ limit.is_set, limit.is_set && limit.is_relative,
					 limit.is_set ? limit.nanoseconds : 0 };
}

static void set_reading(struct conv_count_options *counting, struct copier *copier,
			const struct conv_converter_options *options)
{
	struct conv_filter *filter = &counting->read.filter;
	filter->pids = copy_bytes(copier, options->pid, options->pid_count * sizeof(*options->pid));
	filter->pid_count = options->pid_count;
	filter->excludes_descendants = options->no_descendants;
	filter->names = copy_list(copier, options->comm, &filter->name_count);
	filter->start = bound_of(options->time[0]);
	filter->end = bound_of(options->time[1]);
	counting->read.trace.strict = options->strict;
	counting->uses_recorded_period = options->sample_period == CONV_SAMPLE_PERIOD_AUTO;
	counting->period = counting->uses_recorded_period ? 0 : options->sample_period;
}

static void set_search(struct conv_search *search, struct copier *copier,
		       const struct conv_converter_options *options)
{
	search->debug_binary = copy_text(copier, options->debug_binary);
	search->dwp = copy_text(copier, options->dwp);
	search->sysroot = copy_text(copier, options->sysroot);
	search->paths = copy_list(copier, options->search_path, &search->path_count);
	search->perf_cache = copy_text(copier, options->buildid_dir);
	search->skips_missing_dwo = options->skip_missing_dwo;
}

static void set_selection(struct conv_select_options *select, struct copier *copier,
			  const struct conv_converter_options *options)
{
	select->match.module_paths =
		copy_list(copier, options->module, &select->match.module_path_count);
	select->match.is_kernel = options->kernel;
	select->match.ignore_build_id = options->ignore_build_id;
	select->ignores_call_stacks = options->ignore_stack_samples;
	if (options->leading_ip_only)
		select->evidence = CONV_FROM_LEADING_IP;
	else if (options->addresses_only)
		select->evidence = CONV_FROM_ADDRESSES;
}

static struct conv_error *check_folder(const char *path)
{
	if (!path || conv_path_is_folder(path))
		return NULL;
	return conv_error_create(CONV_IO, "%s: is not a folder; check the path", path);
}

static struct conv_error *check_options(const struct conv_converter_options *options,
					size_t binary_count)
{
	if (binary_count == 0 && !options->all)
		return refuse("they name no binary; set `binary` or `all`");
	bool is_about_one = (options->module && *options->module) || options->kernel ||
			    options->debug_binary || options->dwp;
	if (is_about_one && (binary_count != 1 || options->all))
		return refuse(
			"`module`, `kernel`, `debug_binary` and `dwp` go with just one binary");
	if (options->leading_ip_only && options->addresses_only)
		return refuse("`leading_ip_only` and `addresses_only` exclude each other");
	if (options->no_descendants && options->pid_count == 0)
		return refuse("`no_descendants` needs `pid`");
	for (const char *const *path = options->search_path; path && *path; path++)
		CONV_TRY(check_folder(*path));
	CONV_TRY(check_folder(options->sysroot));
	return check_folder(options->buildid_dir);
}

struct conv_error *conv_begin_with_options(struct conv_session *session,
					   const struct conv_converter_options *options)
{
	struct copier copier = { .arena = &session->arena };
	size_t count;
	const char **binaries = copy_list(&copier, options->binary, &count);
	CONV_TRY(check_options(options, count));
	set_reading(&session->counting, &copier, options);
	set_search(&session->resolver.search, &copier, options);
	set_selection(&session->emit.select, &copier, options);
	if (copier.has_failed)
		return conv_error_no_memory();
	if (options->perf_event)
		CONV_TRY(conv_add_event_names(&session->events, options->perf_event));
	session->resolver.takes_all_modules = options->all;
	session->emit.build.ignores_probes = options->use_dwarf_correlation;
	session->thread_count = options->jobs;
	conv_session_begin(session);
	return conv_session_add_binaries(session, binaries, count);
}

static struct conv_error *check_outputs(const struct conv_session *session,
					const struct conv_outputs *outputs,
					const struct conv_output_options *options)
{
	const struct conv_format *format = outputs->format;
	if (outputs->mispredict_path && !format->is_llvm)
		return refuse("only clang's formats go with `mispredict_output`");
	if (options->gcov_version != 0 && !conv_is_gcov_version(options->gcov_version))
		return refuse("`gcov_version` is 1, 2 or 3");
	const char *const own_options[] = { options->gcov_version ? "{gcov_version}" : NULL,
					    options->bolt_version ? "{bolt_version}" : NULL,
					    options->linker ? "{linker}" : NULL };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(own_options); i++) {
		if (own_options[i])
			CONV_TRY(conv_format_check_option(format, own_options[i]));
	}
	if (!outputs->second_path == (format->second_file && outputs->path))
		return refuse(
			"`symbol_order` goes with `output` and Propeller's format, which needs it");
	if (outputs->folder ? !format->suffixes[0]
			    : format->write_branches && !conv_session_has_one_binary(session))
		return refuse(format->suffixes[0]
				      ? "the format needs `output_dir` for several binaries"
				      : "the format needs one binary and `output`");
	if (format->write_branches && !format->takes_addresses &&
	    session->emit.select.evidence != CONV_FROM_BRANCHES)
		return refuse("the format needs branches");
	return check_folder(outputs->folder);
}

struct conv_error *conv_apply_output_options(struct conv_session *session,
					     const struct conv_output_options *options,
					     struct conv_outputs *outputs)
{
	outputs->path = options->output;
	outputs->folder = options->output_dir;
	outputs->second_path = options->symbol_order;
	outputs->mispredict_path = options->mispredict_output;
	if (!outputs->path == !outputs->folder)
		return refuse("say where to write, with either `output` or `output_dir`");
	if (options->mispredict_event && !options->mispredict_output)
		return refuse("`mispredict_event` needs `mispredict_output`");
	if (options->skip_symbolization && options->format)
		return refuse("`skip_symbolization` and `format` exclude each other");
	outputs->format =
		conv_format_named(options->skip_symbolization ? "unsymbolized" : options->format);
	if (!outputs->format)
		return conv_error_create(CONV_UNSUPPORTED, "%s: unknown format \"%s\"; use %s",
					 outputs->path ? outputs->path : outputs->folder,
					 options->format,
					 conv_format_list(", ", " or ", false).text);
	CONV_TRY(check_outputs(session, outputs, options));

	struct conv_build_options *build = &session->emit.build;
	build->gcov_version = options->gcov_version;
	build->symbol_list = options->populate_profile_symbol_list;
	build->zero_all_functions = options->fill_zero_for_all_funcs;
	build->trims_cold = options->trim_cold_profile;
	build->recounts_totals = options->update_total_samples;
	session->format.profile =
		(struct conv_write_options){ options->use_md5, options->compress };
	session->format.oldest_bolt = session->format.newest_bolt =
		(unsigned)CONV_MIN(options->bolt_version, UINT_MAX);
	CONV_TRY(conv_choose_linker(options->linker, &session->format));
	conv_strings_deinit(&session->mispredict_events);
	return conv_add_event_names(&session->mispredict_events,
				    options->mispredict_event ? options->mispredict_event : "");
}

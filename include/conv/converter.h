/*
 * Turns recordings and counts into profiles, as `hwpgo convert` does. A converter serves one thread
 * at a time, but any may cancel it. Separate converters are independent.
 */
#ifndef CONV_CONVERTER_H
#define CONV_CONVERTER_H

#include <conv/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct conv_converter;

/*
 * Gets a warning, with a code and a message like those of an error. Both live until it returns.
 * It may be called from the library's threads, one call at a time, and must not use the converter.
 */
typedef void conv_warning_handler(void *context, const char *code, const char *message);

/*
 * Hears when a phase begins, and then some twenty times a second. `total` is 0 if it is unknown.
 * Returning false cancels. It is called as a warning handler is, and never at the same time.
 */
typedef bool conv_progress_handler(void *context, const char *phase, uint64_t done, uint64_t total);

/* Hears of each binary whose samples were chosen, once for each profile that is made of it. */
typedef void conv_account_handler(void *context, const char *binary, uint64_t samples_kept);

/* One end of a span of time, which includes it. */
struct conv_time_limit {
	bool is_set;
	bool is_relative; /* to the first sample of each recording */
	uint64_t nanoseconds;
};

#define CONV_SAMPLE_PERIOD_AUTO UINT64_MAX

/*
 * Zero these options, set `size` to their sizeof, and then set what you need. A field means what
 * the flag of that name means to `hwpgo convert`, and a list of texts ends in NULL. They are
 * copied. Later releases add fields at the end; an older library refuses them unless they are zero.
 */
struct conv_converter_options {
	size_t size;

	const char *const *binary;
	const char *const *module;
	const char *perf_event; /* "NAME,..." */
	bool all;
	bool kernel;
	bool ignore_build_id;
	bool leading_ip_only;
	bool addresses_only;
	bool ignore_stack_samples;
	bool use_dwarf_correlation;

	bool strict;
	bool no_descendants;
	const uint32_t *pid;
	size_t pid_count;
	const char *const *comm;
	struct conv_time_limit time[2]; /* start and end */
	uint64_t sample_period;

	bool skip_missing_dwo;
	const char *debug_binary;
	const char *dwp;
	const char *sysroot;
	const char *const *search_path;
	const char *buildid_dir;

	size_t jobs;
	conv_warning_handler *warning;
	conv_progress_handler *progress;
	conv_account_handler *account;
	void *context; /* for those three */
};

/* The rules above hold for these too. Give either `output` or `output_dir`, which must exist. */
struct conv_output_options {
	size_t size;

	const char *output;
	const char *output_dir;
	const char *format;
	uint32_t gcov_version;
	bool skip_symbolization;
	bool use_md5;
	bool compress;
	bool populate_profile_symbol_list;
	bool fill_zero_for_all_funcs;
	bool trim_cold_profile;
	bool update_total_samples;
	const char *mispredict_output;
	const char *mispredict_event; /* "NAME,..." */
	const char *symbol_order;
	const char *linker;
	size_t bolt_version; /* with 0, branches are written for any, and addresses for 21 and later
			      */
};

/* Opens the binaries and finds their debug info. On failure `*ret` is NULL. */
struct conv_error *conv_converter_open(const struct conv_converter_options *options,
				       struct conv_converter **ret);

/* The same for one binary and default options. `handler` may be NULL. */
struct conv_error *conv_converter_create(const char *binary, conv_warning_handler *handler,
					 void *context, struct conv_converter **ret);

/* Accepts NULL. */
void conv_converter_destroy(struct conv_converter *converter);

/*
 * Adds the samples of perf.data, perf script text or a SEP trace. "-" is standard input. If this
 * fails, part of the recording may have been counted, so the converter refuses to write.
 */
struct conv_error *conv_converter_add_recording(struct conv_converter *converter, const char *path);

/* The same for a recording, a counts file, or counts as text, told apart by their content. */
struct conv_error *conv_converter_add_input(struct conv_converter *converter, const char *path);

/* Writes the files of all inputs added so far. None replaces an earlier one until all are written.
 */
struct conv_error *conv_converter_write(struct conv_converter *converter,
					const struct conv_output_options *options);

/*
 * Has the call in progress, and each later one, fail soon with the code "cancelled" and write no
 * file. Any thread, handler or signal handler may call it, for as long as the converter exists.
 */
void conv_converter_cancel(struct conv_converter *converter);

/*
 * Writes the profile of all recordings added so far. `format` is "extbinary", "text", "binary",
 * "gcc", or NULL for the first. A profile that would be empty is a failure, and a failure leaves an
 * earlier file as it was. A pipe or a device is written directly. "-" is no special name here.
 */
struct conv_error *conv_converter_write_profile(struct conv_converter *converter, const char *path,
						const char *format);

/*
 * The last attempt to write accounts for every sample: those kept and those dropped add up to
 * those read. All are 0 if there was none, or if it failed before it chose the samples. Of
 * several binaries, this is the account of the one with most samples.
 */
uint64_t conv_converter_samples_read(const struct conv_converter *converter);
uint64_t conv_converter_samples_kept(const struct conv_converter *converter);

/*
 * Lists why samples were dropped, for `index` from 0 until it returns NULL. Sets `*samples`, and
 * returns a stable word, such as "other_module", which is never freed. Words may be added.
 */
const char *conv_converter_samples_dropped(const struct conv_converter *converter, size_t index,
					   uint64_t *samples);

#ifdef __cplusplus
}
#endif

#endif

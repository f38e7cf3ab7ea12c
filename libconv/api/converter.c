/* The public face of a session. */
#include <conv/converter.h>
#include <pthread.h>
#include <stdio.h>

#include "api/options.h"
#include "base/host/clock.h"

#define PROGRESS_INTERVAL_NS (50 * CONV_MILLISECOND_NS)

struct conv_converter {
	struct conv_converter_options options; /* only its handlers outlive the opening */
	struct conv_session session;
	struct conv_log log;
	struct conv_progress progress;
	bool has_partial_counts;
	_Atomic bool is_cancelled;
	_Atomic uint64_t done;
	_Atomic uint64_t next_report_ns;

	pthread_mutex_t lock; /* held while a handler runs, and guards all below */
	char phase[64];
	uint64_t total;
};

static void pass_on_warning(void *context, const struct conv_error *warning)
{
	struct conv_converter *converter = context;
	/* What goes wrong after cancelling is only a symptom of it. */
	if (!converter->options.warning || converter->is_cancelled)
		return;
	pthread_mutex_lock(&converter->lock);
	converter->options.warning(converter->options.context, conv_error_code(warning),
				   conv_error_message(warning));
	pthread_mutex_unlock(&converter->lock);
}

static void warn_of_skipping(void *context, double percent, const char *reason)
{
	const struct conv_converter *converter = context;
	conv_warn(&converter->log, CONV_LOST_DATA, "skipped %.1f%% of samples, in %-s", percent,
		  reason);
}

static void pass_on_account(void *context, const struct conv_emit_summary *summary, bool is_alone)
{
	(void)is_alone;
	const struct conv_converter *converter = context;
	if (converter->options.account && summary->is_filled)
		converter->options.account(converter->options.context, summary->binary,
					   summary->kept);
}

/* The lock is held. */
static void report_progress(struct conv_converter *converter)
{
	uint64_t done = converter->done;
	uint64_t total = converter->total;
	if (converter->options.progress && !converter->is_cancelled &&
	    !converter->options.progress(converter->options.context, converter->phase,
					 total > 0 ? CONV_MIN(done, total) : done, total))
		converter->is_cancelled = true;
	converter->next_report_ns = conv_now_ns() + PROGRESS_INTERVAL_NS;
}

static void begin_phase(void *context, const char *phase, const char *subject, uint64_t total)
{
	(void)subject;
	struct conv_converter *converter = context;
	pthread_mutex_lock(&converter->lock);
	(void)snprintf(converter->phase, sizeof(converter->phase), "%s", phase);
	converter->total = total;
	converter->done = 0;
	report_progress(converter);
	pthread_mutex_unlock(&converter->lock);
}

static void advance(void *context, uint64_t amount)
{
	struct conv_converter *converter = context;
	if (!converter->options.progress)
		return;
	converter->done += amount;
	if (conv_now_ns() >= converter->next_report_ns &&
	    pthread_mutex_trylock(&converter->lock) == 0) {
		report_progress(converter);
		pthread_mutex_unlock(&converter->lock);
	}
}

void conv_converter_cancel(struct conv_converter *converter)
{
	converter->is_cancelled = true;
}

static struct conv_error *unless_cancelled(const struct conv_converter *converter,
					   struct conv_error *error)
{
	return conv_first_error(conv_check_cancelled(&converter->progress), error);
}

static struct conv_error *begin(struct conv_converter *converter,
				const struct conv_converter_options *options)
{
	CONV_TRY(conv_copy_sized(&converter->options, sizeof(converter->options), options));
	return unless_cancelled(converter,
				conv_begin_with_options(&converter->session, &converter->options));
}

struct conv_error *conv_converter_open(const struct conv_converter_options *options,
				       struct conv_converter **ret)
{
	*ret = NULL;
	struct conv_converter *converter = malloc(sizeof(*converter));
	if (!converter)
		return conv_error_no_memory();
	*converter = (struct conv_converter){
		.session.log = &converter->log,
		.session.progress = &converter->progress,
		.session.listener = { .account = pass_on_account,
				      .skip = warn_of_skipping,
				      .context = converter },
		.log = { pass_on_warning, converter },
		.progress = { begin_phase, advance, NULL, converter, &converter->is_cancelled },
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	struct conv_error *error = begin(converter, options);
	if (error)
		conv_converter_destroy(converter);
	else
		*ret = converter;
	return error;
}

struct conv_error *conv_converter_create(const char *binary, conv_warning_handler *handler,
					 void *context, struct conv_converter **ret)
{
	const char *const binaries[] = { binary, NULL };
	struct conv_converter_options options = { sizeof(options), binaries, .warning = handler,
						  .context = context };
	return conv_converter_open(&options, ret);
}

void conv_converter_destroy(struct conv_converter *converter)
{
	if (!converter)
		return;
	conv_session_deinit(&converter->session);
	pthread_mutex_destroy(&converter->lock);
	free(converter);
}

static struct conv_error *read_input(struct conv_session *session, const char *path,
				     enum conv_expected expected)
{
	CONV_TRY(conv_check_cancelled(session->progress));
	CONV_TRY(conv_spare(&session->spared, path, "an input"));
	CONV_TRY(conv_session_search_beside(session, &path, 1));
	return conv_session_add_path(session, path, expected);
}

static struct conv_error *add(struct conv_converter *converter, const char *path,
			      enum conv_expected expected)
{
	struct conv_error *error = read_input(&converter->session, path, expected);
	converter->has_partial_counts |= error != NULL;
	return unless_cancelled(converter, error);
}

struct conv_error *conv_converter_add_recording(struct conv_converter *converter, const char *path)
{
	return add(converter, path, CONV_EXPECT_RECORDING);
}

struct conv_error *conv_converter_add_input(struct conv_converter *converter, const char *path)
{
	return add(converter, path, CONV_EXPECT_SAMPLES);
}

static struct conv_error *finish_inputs(struct conv_converter *converter, const char *path)
{
	struct conv_error *clash = conv_check_spared(&converter->session.spared, path);
	if (clash) {
		conv_error_destroy(clash);
		return conv_error_create(
			CONV_IO, "%s: is an input of the conversion; choose another output", path);
	}
	if (converter->has_partial_counts)
		return conv_error_create(
			CONV_LOST_DATA,
			"%s: not written after an earlier failure; begin with a new converter",
			path);
	if (converter->session.inputs.counts.samples_read == 0)
		return conv_error_create(CONV_NO_SAMPLES,
					 "%s: not written, as no recording with samples was added; "
					 "`hwpgo inspect` shows what a recording holds",
					 path);
	struct conv_error *error = conv_session_finish_inputs(&converter->session);
	converter->has_partial_counts = error && conv_error_kind(error) == CONV_NO_MEMORY;
	return error;
}

static struct conv_error *write_outputs(struct conv_converter *converter,
					const struct conv_output_options *given)
{
	static const struct conv_file_steps steps = { conv_output_open, conv_output_close,
						      conv_output_commit, conv_output_deinit };
	struct conv_session *session = &converter->session;
	conv_emit_summary_deinit(&session->summary);
	struct conv_output_options options;
	CONV_TRY(conv_copy_sized(&options, sizeof(options), given));
	CONV_CLEANUP(conv_outputs_deinit) struct conv_outputs outputs = {
		&steps, .spared = &session->spared
	};
	CONV_TRY(conv_apply_output_options(session, &options, &outputs));
	CONV_TRY(finish_inputs(converter, outputs.path ? outputs.path : outputs.folder));
	CONV_TRY(conv_outputs_open(&outputs));
	return conv_session_write(session, &outputs);
}

/* Once the files are in place, it is too late to cancel. */
struct conv_error *conv_converter_write(struct conv_converter *converter,
					const struct conv_output_options *options)
{
	struct conv_error *error = write_outputs(converter, options);
	return error ? unless_cancelled(converter, error) : NULL;
}

struct conv_error *conv_converter_write_profile(struct conv_converter *converter, const char *path,
						const char *format)
{
	struct conv_output_options options = { sizeof(options), path, .format = format };
	return conv_converter_write(converter, &options);
}

uint64_t conv_converter_samples_read(const struct conv_converter *converter)
{
	return converter->session.summary.read;
}

uint64_t conv_converter_samples_kept(const struct conv_converter *converter)
{
	return converter->session.summary.kept;
}

const char *conv_converter_samples_dropped(const struct conv_converter *converter, size_t index,
					   uint64_t *samples)
{
	for (enum conv_drop_reason reason = 0; reason < CONV_DROP_REASON_COUNT; reason++) {
		*samples = converter->session.summary.dropped[reason];
		if (*samples > 0 && index-- == 0)
			return conv_drop_reason_name(reason);
	}
	*samples = 0;
	return NULL;
}

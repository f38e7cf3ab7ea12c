#include <conv/converter.h>
#include <pthread.h>

#include "session/session.h"

struct conv_converter {
	conv_warning_handler *handler;
	void *context;
	pthread_mutex_t handler_lock;
	struct conv_log log;

	struct conv_session session;
	bool has_partial_counts;
};

static void pass_on_warning(void *context, const char *code, const char *message)
{
	struct conv_converter *converter = context;
	if (!converter->handler)
		return;
	pthread_mutex_lock(&converter->handler_lock);
	converter->handler(converter->context, code, message);
	pthread_mutex_unlock(&converter->handler_lock);
}

struct conv_error *conv_converter_create(const char *binary, conv_warning_handler *handler,
					 void *context, struct conv_converter **ret)
{
	*ret = NULL;
	struct conv_converter *converter = malloc(sizeof(*converter));
	if (!converter)
		return conv_error_no_memory();
	*converter = (struct conv_converter){
		.handler = handler,
		.context = context,
		.handler_lock = PTHREAD_MUTEX_INITIALIZER,
		.log = { pass_on_warning, converter },
		.session.log = &converter->log,
	};
	conv_session_begin(&converter->session);
	struct conv_error *error = conv_session_add_binaries(&converter->session, &binary, 1);
	if (error)
		conv_converter_destroy(converter);
	else
		*ret = converter;
	return error;
}

void conv_converter_destroy(struct conv_converter *converter)
{
	if (!converter)
		return;
	conv_session_deinit(&converter->session);
	pthread_mutex_destroy(&converter->handler_lock);
	free(converter);
}

struct conv_error *conv_converter_add_recording(struct conv_converter *converter, const char *path)
{
	struct conv_error *error = conv_spare(&converter->session.spared, path, "an input");
	if (!error)
		error = conv_session_add_path(&converter->session, path, CONV_EXPECT_RECORDING);
	converter->has_partial_counts |= error != NULL;
	return error;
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

struct conv_error *conv_converter_write_profile(struct conv_converter *converter, const char *path,
						const char *format)
{
	static const struct conv_file_steps steps = { conv_output_open, conv_output_close,
						      conv_output_commit, conv_output_deinit };
	struct conv_session *session = &converter->session;
	conv_emit_summary_deinit(&session->summary);
	CONV_CLEANUP(conv_outputs_deinit) struct conv_outputs outputs = {
		.steps = &steps,
		.spared = &session->spared,
		.format = conv_format_named(format),
		.path = path,
	};
	if (!outputs.format)
		return conv_error_create(CONV_UNSUPPORTED, "%s: unknown format \"%s\"; use %s",
					 path, format, conv_format_list(", ", " or ", false).text);
	CONV_TRY(finish_inputs(converter, path));
	CONV_TRY(conv_outputs_open(&outputs));
	return conv_session_write(session, &outputs);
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

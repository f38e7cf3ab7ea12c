#include <conv/converter.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/output.h"
#include "collect/collect.h"
#include "emit/emit.h"
#include "profile/write.h"
#include "trace/folder.h"

struct conv_converter {
	conv_warning_handler *handler;
	void *context;
	pthread_mutex_t handler_lock;
	struct conv_log log;

	struct conv_resolver resolver;
	CONV_VECTOR(struct stat) inputs; /* never to be overwritten */
	struct conv_count_set counts;
	bool has_partial_counts;
	struct conv_emit_summary summary; /* only its numbers outlive a write */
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

static struct conv_error *remember_input(struct conv_converter *converter, const char *path)
{
	struct stat status;
	if (stat(strcmp(path, "-") == 0 ? "/dev/stdin" : path, &status) != 0)
		return NULL;
	return conv_vector_push(&converter->inputs, status) ? NULL : conv_error_no_memory();
}

static struct conv_error *check_not_input(const struct conv_converter *converter, const char *path)
{
	conv_vector_for_each(input, &converter->inputs) {
		if (conv_input_includes(input, path))
			return conv_error_create(
				CONV_IO, "%s: is an input of the conversion; choose another output",
				path);
	}
	return NULL;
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
		.resolver = { PTHREAD_MUTEX_INITIALIZER, .search.log = &converter->log },
	};
	struct conv_error *error = conv_resolver_add(&converter->resolver, binary, true);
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
	conv_emit_summary_deinit(&converter->summary);
	conv_count_set_deinit(&converter->counts);
	conv_vector_deinit(&converter->inputs);
	conv_resolver_deinit(&converter->resolver);
	pthread_mutex_destroy(&converter->handler_lock);
	free(converter);
}

static struct conv_error *count(struct conv_converter *converter, const char *path)
{
	CONV_TRY(remember_input(converter, path));
	struct conv_collect_options options = { .read.trace.log = &converter->log,
						.uses_call_stacks = true,
						.resolver = &converter->resolver };
	struct conv_stream *stream = NULL;
	struct conv_error *error = conv_trace_open_stream(path, &stream);
	if (!error)
		error = conv_collect(&stream, &options, &converter->counts);
	conv_stream_destroy(stream);
	return error;
}

struct conv_error *conv_converter_add_recording(struct conv_converter *converter, const char *path)
{
	struct conv_error *error = count(converter, path);
	converter->has_partial_counts |= error != NULL;
	return error;
}

static struct conv_error *make_profile(struct conv_converter *converter, const char *path,
				       const struct conv_profile_format *format,
				       struct conv_profile *profile)
{
	if (converter->has_partial_counts)
		return conv_error_create(
			CONV_LOST_DATA,
			"%s: not written after an earlier failure; begin with a new converter",
			path);
	if (converter->counts.samples_read == 0)
		return conv_error_create(CONV_NO_SAMPLES,
					 "%s: not written, as no recording with samples was added; "
					 "`hwpgo inspect` shows what a recording holds",
					 path);
	struct conv_error *error = conv_count_set_sort(&converter->counts);
	if (error) {
		converter->has_partial_counts = true;
		return error;
	}
	struct conv_emit_options options = {
		.select.log = &converter->log,
		.build.log = &converter->log,
	};
	if (format == &conv_gcc_format)
		conv_aim_at_gcc(&options.select, &options.build);
	return conv_emit(&converter->counts, converter->resolver.named.items[0], &options, profile,
			 &converter->summary);
}

struct conv_error *conv_converter_write_profile(struct conv_converter *converter, const char *path,
						const char *format)
{
	conv_emit_summary_deinit(&converter->summary);
	converter->summary = (struct conv_emit_summary){ 0 };
	const struct conv_profile_format *writer =
		format ? conv_profile_format_named(format) : conv_profile_formats[0];
	if (!writer)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: unknown format \"%s\"; use extbinary, text, binary or gcc", path,
			format);
	CONV_TRY(check_not_input(converter, path));

	CONV_CLEANUP(conv_profile_deinit) struct conv_profile profile = { 0 };
	CONV_TRY(make_profile(converter, path, writer, &profile));
	CONV_AUTO_BUFFER struct conv_buffer bytes = { 0 };
	CONV_TRY(writer->write(&profile, &(struct conv_write_options){ 0 }, &bytes));
	return conv_output_save(path, &bytes);
}

uint64_t conv_converter_samples_read(const struct conv_converter *converter)
{
	return converter->summary.read;
}

uint64_t conv_converter_samples_kept(const struct conv_converter *converter)
{
	return converter->summary.kept;
}

const char *conv_converter_samples_dropped(const struct conv_converter *converter, size_t index,
					   uint64_t *samples)
{
	for (enum conv_drop_reason reason = 0; reason < CONV_DROP_REASON_COUNT; reason++) {
		*samples = converter->summary.dropped[reason];
		if (*samples > 0 && index-- == 0)
			return conv_drop_reason_name(reason);
	}
	*samples = 0;
	return NULL;
}

#include "record/earlier.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/host/magic.h"
#include "trace/trace.h"

void conv_earlier_deinit(struct conv_earlier *earlier)
{
	free(earlier->old_path);
}

static bool has_bytes(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

static struct conv_error *find_no_sample(struct conv_trace *trace, bool *has_none)
{
	const struct conv_trace_info *info = conv_trace_info(trace);
	if (strcmp(info->format, "perf.data") != 0)
		return NULL;
	CONV_TRY(conv_trace_start(trace, CONV_PASS_ONLY_SAMPLES));
	struct conv_event event;
	do
		CONV_TRY(conv_trace_next(trace, &event));
	while (event.kind != CONV_EVENT_END && event.kind != CONV_EVENT_SAMPLE);
	*has_none = event.kind == CONV_EVENT_END && info->aux_bytes == 0 && !info->truncated;
	return NULL;
}

/* What we cannot read to its end may be worth something to its owner. */
static bool has_value(const char *path)
{
	if (!has_bytes(path))
		return false;
	static const struct conv_trace_options quiet = { 0 };
	struct conv_stream *stream = NULL;
	struct conv_trace *trace = NULL;
	bool has_no_sample = false;
	struct conv_error *error = conv_stream_open(path, &stream);
	if (!error)
		error = conv_trace_create(&stream, &quiet, &trace);
	if (!error)
		error = find_no_sample(trace, &has_no_sample);
	conv_error_destroy(error);
	conv_trace_destroy(trace);
	conv_stream_destroy(stream);
	return !has_no_sample;
}

static bool is_worth_keeping(const struct conv_earlier *earlier)
{
	return earlier->path && has_bytes(earlier->path) &&
	       (!has_value(earlier->old_path) || has_value(earlier->path));
}

static struct conv_error *cannot_keep(const struct conv_earlier *earlier, const char *reason)
{
	return conv_error_create(
		CONV_IO,
		"%s: cannot be kept as %s: %s; move one of them, or choose another "
		"output",
		earlier->path, earlier->old_path, reason);
}

struct conv_error *conv_earlier_find(struct conv_earlier *earlier, const char *path)
{
	char *old_path;
	if (asprintf(&old_path, "%s.old", path) < 0)
		return conv_error_no_memory();
	*earlier = (struct conv_earlier){ .path = path, .old_path = old_path };
	if (!is_worth_keeping(earlier))
		return NULL;
	char buffer[128];
	struct stat old;
	if (lstat(old_path, &old) != 0)
		return errno == ENOENT
			       ? NULL
			       : cannot_keep(earlier, strerror_r(errno, buffer, sizeof(buffer)));
	if (!S_ISLNK(old.st_mode) && (!S_ISREG(old.st_mode) || conv_file_is_binary(old_path)))
		return cannot_keep(earlier, "that is a folder, a device, a pipe or a binary");
	earlier->pushes_out_old = has_value(old_path);
	return NULL;
}

/* It is judged again, since another recorder may have been at work meanwhile. */
struct conv_error *conv_earlier_keep(struct conv_earlier *earlier)
{
	if (!is_worth_keeping(earlier))
		return NULL;
	char buffer[128];
	if (rename(earlier->path, earlier->old_path) != 0)
		return cannot_keep(earlier, strerror_r(errno, buffer, sizeof(buffer)));
	earlier->was_kept = true;
	return NULL;
}

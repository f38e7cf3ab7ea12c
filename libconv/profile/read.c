#include "profile/read.h"

#include "base/buffer.h"
#include "input/unwrap.h"
#include "profile/readers.h"

#define INSTRUMENTED "an instrumentation profile, for -fprofile-use"
#define RAW "a raw instrumentation profile, from -fprofile-generate"
#define GCOV "a file of gcc's instrumentation"

static const struct other_profile {
	const char *magic;
	const char *description;
} other_profiles[] = {
	{ "\377lprofi\201", INSTRUMENTED },
	{ "\201rforpl\377", RAW },
	{ "\201Rforpl\377", RAW },
	{ "\377lprofr\201", RAW },
	{ "# IR level Instrumentation", INSTRUMENTED },
	{ "# CSIR level Instrumentation", INSTRUMENTED },
	{ ":ir\n", INSTRUMENTED },
	{ ":fe\n", INSTRUMENTED },
	{ "adcg", GCOV },
	{ "oncg", GCOV },
};

/* NULL if the file is none of them. */
static const char *describe_other_profile(struct conv_cursor head)
{
	for (size_t i = 0; i < CONV_ARRAY_COUNT(other_profiles); i++) {
		if (conv_cursor_starts_with(head, other_profiles[i].magic))
			return other_profiles[i].description;
	}
	return NULL;
}

bool conv_starts_as_profile(struct conv_cursor head)
{
	return conv_is_binary_profile(head) || conv_is_text_profile(head) ||
	       describe_other_profile(head);
}

static struct conv_error *refuse(const char *name, struct conv_cursor head)
{
	if (head.left == 0)
		return conv_error_create(CONV_WRONG_KIND,
					 "%s: is empty; make a profile with `hwpgo convert`", name);
	const char *description = describe_other_profile(head);
	if (conv_cursor_starts_with(head, "PERFILE2"))
		description = "a recording";
	if (conv_cursor_starts_with(head, "\177ELF") || conv_cursor_starts_with(head, "MZ"))
		description = "a binary";
	return conv_error_create(CONV_WRONG_KIND,
				 "%s: is %s%snot a sample profile; make one with `hwpgo convert`",
				 name, description ? description : "", description ? ", " : "");
}

static struct conv_error *read_rest(struct conv_stream *stream, struct conv_buffer *contents)
{
	uint64_t size_max = (uint64_t)CONV_PROFILE_MAX_GIB << 30;
	if (stream->size != CONV_SIZE_UNKNOWN && stream->size > size_max)
		return conv_profile_past_limit(stream->name, CONV_LIMIT_OF_SIZE);

	struct conv_cursor bytes;
	do {
		CONV_TRY(conv_stream_peek(stream, 1, &bytes));
		if (contents->bytes.count + bytes.left > size_max)
			return conv_profile_past_limit(stream->name, CONV_LIMIT_OF_SIZE);
		conv_buffer_append(contents, bytes.next, bytes.left);
		conv_stream_consume(stream, bytes.left);
	} while (bytes.left > 0 && !contents->failed);
	return conv_buffer_status(contents);
}

static struct conv_error *refuse_cut(void *context, const char *file, const char *how)
{
	(void)context;
	return conv_error_create(CONV_TRUNCATED, "%s: %s; copy it again", file, how);
}

struct conv_error *conv_profile_read_stream(struct conv_stream *stream, const struct conv_log *log,
					    struct conv_profile *profile)
{
	CONV_TRY(conv_unwrap_on_cut(stream, (struct conv_cut_handler){ .handle = refuse_cut }));
	struct conv_cursor head;
	CONV_TRY(conv_stream_peek(stream, CONV_PROFILE_HEAD_SIZE, &head));
	bool is_binary = conv_is_binary_profile(head);
	bool is_for_gcc = conv_is_gcov_profile(head);
	if (!is_binary && !is_for_gcc && !conv_is_text_profile(head))
		return refuse(stream->name, head);

	CONV_AUTO_BUFFER struct conv_buffer contents = { 0 };
	CONV_TRY(read_rest(stream, &contents));
	struct conv_profile_file file = {
		.name = stream->name,
		.bytes = conv_cursor_over(contents.bytes.items, contents.bytes.count),
		.log = log,
	};
	if (is_for_gcc)
		return conv_read_gcov_profile(&file, profile);
	return is_binary ? conv_read_binary_profile(&file, profile)
			 : conv_read_text_profile(&file, profile);
}

#include "input/unwrap.h"

#include <stdio.h>

#include "input/codec.h"

enum {
	LAYERS_MAX = 4,
	UNITS_EXAMINED = 8,
};

static const struct conv_codec *const codecs[] = {
	&conv_gzip_codec,
	&conv_zstd_codec,
	&conv_utf16_codec,
};

struct mark {
	size_t offset;
	const char *bytes;
	size_t size;
};

#define MARK(offset, bytes) { offset, bytes, sizeof(bytes) - 1 }

/* A magic of plain letters could be part of a function's name, so it needs a second mark. */
static const struct refused_wrapping {
	struct mark marks[2];
	const char *description;
	const char *command;
} refused_wrappings[] = {
	{ { MARK(0, "\3757zXZ") }, "compressed with xz", "xz -d" },
	{ { MARK(0, "BZh"), MARK(4, "1AY&SY") }, "compressed with bzip2", "bzip2 -d" },
	{ { MARK(0, "\4\"M\30") }, "compressed with lz4", "lz4 -d" },
	{ { MARK(0, "PK\3\4") }, "a zip archive", "unzip" },
	{ { MARK(0, "7z\274\257") }, "a 7z archive", "7z x" },
	{ { MARK(257, "ustar"), MARK(154, "\0 ") }, "a tar archive", "tar -xf" },
};

struct layer {
	struct conv_stream *wrapped;
	const struct conv_codec *codec;
	void *state; /* NULL until the first read after each rewind */
	bool is_whole;
	bool is_cut;
	uint64_t size; /* of the output since the last rewind */
	struct conv_cut_handler on_cut;
	/* Output for a reader that has less room than a step needs. */
	uint8_t spare[CONV_CODEC_UNIT];
	struct conv_cursor spare_left;
};

static void drop_state(struct layer *layer)
{
	if (layer->state)
		layer->codec->destroy(layer->state);
	layer->state = NULL;
	layer->is_whole = false;
	layer->is_cut = false;
	layer->size = 0;
	layer->spare_left.left = 0;
}

static struct conv_error *report_cut(const struct layer *layer)
{
	if (!layer->is_cut || !layer->on_cut.handle)
		return NULL;
	char how[64];
	snprintf(how, sizeof(how), "its %s data ends early", layer->codec->name);
	return layer->on_cut.handle(layer->on_cut.context, layer->wrapped->name, how);
}

static struct conv_error *decode(struct layer *layer, struct conv_codec_step *step)
{
	/* zstd takes it for an error to be asked again and again without input. */
	if (layer->is_cut)
		return report_cut(layer);
	if (!layer->state)
		layer->state = layer->codec->create();
	if (!layer->state)
		return conv_error_no_memory();
	step->is_whole = layer->is_whole;
	while (step->size == 0) {
		CONV_TRY(conv_stream_peek(layer->wrapped, CONV_CODEC_UNIT, &step->input));
		size_t offered = step->input.left;
		const char *fault = layer->codec->step(layer->state, step);
		if (step->out_of_memory)
			return conv_error_no_memory();
		if (fault)
			return conv_error_create(
				CONV_DAMAGED,
				"%s: its %s data cannot be decoded (%s); copy or compress it again",
				layer->wrapped->name, layer->codec->name, fault);
		conv_stream_consume(layer->wrapped, offered - step->input.left);
		layer->is_whole = step->is_whole;
		if (step->size == 0 && step->input.left == offered) {
			layer->is_cut = !layer->is_whole;
			return report_cut(layer);
		}
	}
	layer->size += step->size;
	return conv_stream_check_expansion(layer->wrapped, layer->size);
}

static struct conv_error *layer_read(void *state, uint8_t *bytes, size_t capacity, size_t *size)
{
	struct layer *layer = state;
	if (layer->spare_left.left == 0) {
		bool has_room = capacity >= CONV_CODEC_UNIT;
		struct conv_codec_step step = {
			.output = has_room ? bytes : layer->spare,
			.capacity = has_room ? capacity : sizeof(layer->spare),
		};
		CONV_TRY(decode(layer, &step));
		*size = step.size;
		if (has_room)
			return NULL;
		layer->spare_left = conv_cursor_over(layer->spare, step.size);
	}
	*size = CONV_MIN(capacity, layer->spare_left.left);
	memcpy(bytes, layer->spare_left.next, *size);
	conv_cursor_take(&layer->spare_left, *size);
	return NULL;
}

/* Decoding can begin only at the start. */
static struct conv_error *layer_seek(void *state, uint64_t *offset)
{
	struct layer *layer = state;
	drop_state(layer);
	*offset = 0;
	return conv_stream_seek(layer->wrapped, 0);
}

static void layer_destroy(void *state)
{
	struct layer *layer = state;
	drop_state(layer);
	conv_stream_destroy(layer->wrapped);
	free(layer);
}

static struct conv_error *add_layer(const struct conv_codec *codec, struct conv_stream **stream)
{
	struct layer *layer = malloc(sizeof(*layer));
	if (!layer)
		return conv_error_no_memory();
	*layer = (struct layer){ .wrapped = *stream, .codec = codec };
	*stream = NULL;
	struct conv_source source = {
		.read = layer_read,
		.seek = conv_stream_can_rewind(layer->wrapped) ? layer_seek : NULL,
		.destroy = layer_destroy,
		.state = layer,
	};
	const struct conv_stream *file = layer->wrapped->file;
	CONV_TRY(conv_stream_create(file->name, source, CONV_SIZE_UNKNOWN, stream));
	(*stream)->file = file;
	return NULL;
}

static bool has_mark(struct conv_cursor head, struct mark mark)
{
	struct conv_cursor place = conv_cursor_at(head, mark.offset);
	return mark.size == 0 ||
	       (place.left >= mark.size && memcmp(place.next, mark.bytes, mark.size) == 0);
}

/* Whether it opens with ASCII in units of two bytes. That only words a refusal. */
static bool resembles_utf16(struct conv_cursor head)
{
	bool is_big_endian = head.left > 0 && *head.next == 0;
	for (int i = 0; i < UNITS_EXAMINED; i++) {
		uint16_t unit = conv_cursor_u16(&head);
		unit = is_big_endian ? __builtin_bswap16(unit) : unit;
		if (unit < '\t' || unit > '~')
			return false;
	}
	return true;
}

static struct conv_error *refuse_other_wrappings(const char *name, struct conv_cursor head)
{
	if (resembles_utf16(head))
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: looks like UTF-16 without a byte order mark; convert it with "
			"`iconv -f UTF-16%s -t UTF-8`",
			name, *head.next ? "LE" : "BE");
	for (size_t i = 0; i < CONV_ARRAY_COUNT(refused_wrappings); i++) {
		const struct refused_wrapping *wrapping = &refused_wrappings[i];
		if (has_mark(head, wrapping->marks[0]) && has_mark(head, wrapping->marks[1]))
			return conv_error_create(
				CONV_UNSUPPORTED,
				"%s: is %s; unpack it with `%s` (gzip and zstd need no unpacking)",
				name, wrapping->description, wrapping->command);
	}
	return NULL;
}

static const struct conv_codec *find_codec(struct conv_cursor head)
{
	for (size_t i = 0; i < CONV_ARRAY_COUNT(codecs); i++) {
		if (codecs[i]->recognises(head))
			return codecs[i];
	}
	return NULL;
}

struct conv_error *conv_unwrap(struct conv_stream **stream)
{
	for (unsigned int layers = 0;; layers++) {
		struct conv_cursor head;
		CONV_TRY(conv_stream_peek(*stream, CONV_RECOGNISE_SIZE, &head));
		const struct conv_codec *codec = find_codec(head);
		if (!codec)
			return refuse_other_wrappings((*stream)->name, head);
		if (layers == LAYERS_MAX)
			return conv_error_create(CONV_LIMIT,
						 "%s: has more than %d layers of compression or "
						 "encoding; unpack it first",
						 (*stream)->name, LAYERS_MAX);
		CONV_TRY(add_layer(codec, stream));
	}
}

struct conv_error *conv_unwrap_on_cut(struct conv_stream *stream, struct conv_cut_handler handler)
{
	while (stream->source.read == layer_read) {
		struct layer *layer = stream->source.state;
		layer->on_cut = handler;
		CONV_TRY(report_cut(layer));
		stream = layer->wrapped;
	}
	return NULL;
}

#include "image/decompress.h"

#include <zlib.h>
#include <zstd.h>

/* ELFCOMPRESS_ZLIB and ELFCOMPRESS_ZSTD; older C libraries lack the second. */
enum method {
	METHOD_ZLIB = 1,
	METHOD_ZSTD = 2,
};

/* The most that each format can expand, which bounds what a damaged header makes us allocate. */
enum {
	ZLIB_RATIO_MAX = 1032,
	ZSTD_RATIO_MAX = 32768,
};

struct header {
	uint32_t method;
	uint64_t size;
};

static struct header read_header(struct conv_compressed_section *section)
{
	struct conv_cursor *contents = &section->contents;
	struct header header = { .method = METHOD_ZLIB };
	if (section->has_gnu_header) {
		conv_cursor_take(contents, strlen("ZLIB"));
		header.size = __builtin_bswap64(conv_cursor_u64(contents));
		return header;
	}
	size_t word_size = section->is_64_bit ? 8 : 4;
	header.method = (uint32_t)conv_cursor_integer(contents, word_size);
	header.size = conv_cursor_integer(contents, word_size);
	conv_cursor_take(contents, word_size); /* the alignment */
	return header;
}

static bool expand(struct header header, struct conv_cursor input, uint8_t *output)
{
	if (header.method == METHOD_ZSTD)
		return ZSTD_decompress(output, header.size, input.next, input.left) == header.size;
	uLongf size = header.size;
	return uncompress(output, &size, input.next, input.left) == Z_OK && size == header.size;
}

static struct conv_error *damaged(const struct conv_compressed_section *section)
{
	return conv_error_create(CONV_DAMAGED,
				 "%s: the compressed section %s is damaged; copy the file again",
				 section->path, section->name);
}

struct conv_error *conv_decompress_section(struct conv_compressed_section section, uint8_t **bytes,
					   size_t *size)
{
	struct header header = read_header(&section);
	if (header.method != METHOD_ZLIB && header.method != METHOD_ZSTD)
		return conv_error_create(CONV_UNSUPPORTED,
					 "%s: section %s is compressed by the unknown method %u; "
					 "link with -gz=zlib or -gz=zstd",
					 section.path, section.name, header.method);
	uint64_t ratio = header.method == METHOD_ZSTD ? ZSTD_RATIO_MAX : ZLIB_RATIO_MAX;
	if (section.contents.overrun || header.size / ratio > section.contents.left)
		return damaged(&section);
	uint8_t *output = malloc(CONV_MAX(header.size, 1));
	if (!output)
		return conv_error_no_memory();
	if (!expand(header, section.contents, output)) {
		free(output);
		return damaged(&section);
	}
	*bytes = output;
	*size = header.size;
	return NULL;
}

/*
 * ELF sections compressed with zlib or zstd. elf_compress of libelf 0.188 lacks zstd, and holds all
 * of its input in memory. For ceph-osd it takes 2.1 s of user time, and this 1.2 s.
 */
#ifndef CONV_BINARY_IMAGE_DECOMPRESS_H
#define CONV_BINARY_IMAGE_DECOMPRESS_H

#include "base/cursor.h"
#include "base/progress.h"
#include "binary/image/image.h"

struct conv_compressed_section {
	const struct conv_image *file;
	const char *name;
	struct conv_cursor contents;
	bool has_gnu_header; /* as in .zdebug_*, rather than ELF's own */
	bool is_64_bit;
	const struct conv_progress *progress; /* advances by the compressed bytes */
};

/* As its header claims. Fails if that cannot be true. */
struct conv_error *conv_expanded_size(struct conv_compressed_section section, uint64_t *ret);

/* The caller frees the bytes. CONV_GUARD_SIZE zeros follow them. */
struct conv_error *conv_decompress_section(struct conv_compressed_section section, uint8_t **bytes,
					   size_t *size);

#endif

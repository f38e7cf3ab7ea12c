/* A perf map or jitdump file, read through a small window. It may change or shrink meanwhile. */
#ifndef CONV_JIT_FILE_H
#define CONV_JIT_FILE_H

#include "base/cursor.h"
#include "base/error.h"

enum {
	CONV_JIT_NAME_MAX = 4096, /* longer names are cut */
	CONV_JIT_PEEK_MAX = 2 * CONV_JIT_NAME_MAX
};

/* A zeroed file is closed. */
struct conv_jit_file {
	const char *path;
	const struct conv_log *log;
	int descriptor;
	uint64_t size;
	uint8_t *window;
	uint64_t window_offset;
	size_t window_size;
};

/* Opens only regular files. `path` must outlive the file. */
struct conv_error *conv_jit_file_open(struct conv_jit_file *file, const char *path,
				      const struct conv_log *log);
void conv_jit_file_close(struct conv_jit_file *file);

/*
 * The CONV_JIT_PEEK_MAX bytes at `offset`, or fewer at the end, valid until the next call. A failed
 * read warns, and the file then ends there.
 */
struct conv_cursor conv_jit_file_peek(struct conv_jit_file *file, uint64_t offset);

#endif

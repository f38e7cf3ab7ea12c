#include "trace/script/skim.h"

#include <stdatomic.h>

#include "base/host/workers.h"
#include "trace/script/records.h"

enum {
	/* Where records are closer than this, most attempts would be wasted. */
	QUIET_SIZE = 4 << 20,
	BLOCK_SIZE = 2 << 20,
	BLOCKS_MAX = 128,
	THREADS_MAX = 8,
};

/* The lines that start within BLOCK_SIZE bytes. */
struct block {
	bool is_clear;
	uint64_t line_count;
	uint64_t end;
};

struct attempt {
	uint64_t start;
	struct conv_stream *streams[THREADS_MAX];
	struct block blocks[BLOCKS_MAX];
	atomic_bool is_over;
};

static void attempt_deinit(struct attempt *attempt)
{
	for (size_t i = 0; i < THREADS_MAX; i++)
		conv_stream_destroy(attempt->streams[i]);
}

static uint64_t end_of_line(const struct conv_lines *lines)
{
	return lines->stream->offset + lines->size;
}

static struct conv_error *read_block(struct conv_stream *stream, uint64_t start,
				     struct block *block)
{
	/* The line that holds the byte before belongs to another block. */
	struct conv_lines lines = { .stream = stream };
	CONV_TRY(conv_stream_seek(stream, start - 1));
	CONV_TRY(conv_lines_next(&lines));
	while (end_of_line(&lines) < start + BLOCK_SIZE) {
		CONV_TRY(conv_lines_next(&lines));
		if (conv_script_record_find(lines.text) || lines.is_past_end)
			return NULL;
	}
	*block = (struct block){
		.is_clear = end_of_line(&lines) < stream->size,
		.line_count = lines.number - 1,
		.end = end_of_line(&lines),
	};
	return NULL;
}

static struct conv_error *skim_block(void *context, size_t worker, size_t index)
{
	struct attempt *attempt = context;
	if (attempt->is_over)
		return NULL;
	struct block *block = &attempt->blocks[index];
	uint64_t start = attempt->start + index * BLOCK_SIZE;
	conv_error_destroy(read_block(attempt->streams[worker], start, block));
	if (!block->is_clear)
		attempt->is_over = true;
	return NULL;
}

static struct conv_error *pass_over(struct conv_lines *lines, const struct block *block)
{
	lines->number += block->line_count;
	lines->size = 0;
	return conv_stream_pass_over(lines->stream, block->end);
}

struct conv_error *conv_script_skim(struct conv_script_skimmer *skimmer, struct conv_lines *lines,
				    size_t thread_count)
{
	const struct conv_stream *stream = lines->stream;
	uint64_t start = end_of_line(lines);
	if (start - skimmer->quiet_since < QUIET_SIZE || thread_count < 2 ||
	    !stream->source.reopen || lines->is_put_back)
		return NULL;
	size_t block_count = CONV_MIN((stream->size - start) / BLOCK_SIZE, (uint64_t)BLOCKS_MAX);
	thread_count = CONV_MIN(CONV_MIN(thread_count, block_count), (size_t)THREADS_MAX);
	if (thread_count < 2)
		return NULL;

	CONV_CLEANUP(attempt_deinit) struct attempt attempt = { .start = start };
	for (size_t i = 0; i < thread_count; i++)
		CONV_TRY(stream->source.reopen(stream->source.state, &attempt.streams[i]));
	CONV_TRY(conv_run_jobs(block_count, thread_count, skim_block, &attempt));
	for (size_t i = 0; i < block_count && attempt.blocks[i].is_clear; i++)
		CONV_TRY(pass_over(lines, &attempt.blocks[i]));
	if (attempt.is_over)
		skimmer->quiet_since = end_of_line(lines);
	return NULL;
}

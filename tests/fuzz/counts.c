/* Counts files. The input is a body, which gets a valid header so that mutations reach the records.
 */
#include "counts/format.h"
#include "support/fuzz.h"

static void wrap(const uint8_t *body, size_t size, struct conv_buffer *file)
{
	const uint32_t version = COUNTS_VERSION;
	uint32_t checksum = counts_checksum(body, size);
	conv_buffer_append(file, COUNTS_MAGIC, COUNTS_MAGIC_SIZE);
	conv_buffer_append(file, &version, sizeof(version));
	conv_buffer_append_u64(file, size);
	conv_buffer_append(file, &checksum, sizeof(checksum));
	checksum = counts_checksum(file->bytes.items, file->bytes.count);
	conv_buffer_append(file, &checksum, sizeof(checksum));
	conv_buffer_append(file, body, size);
}

static struct conv_error *rewrite(const struct conv_buffer *file, struct conv_buffer *again)
{
	CONV_CLEANUP(conv_count_set_deinit) struct conv_count_set set = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer dump = { 0 };
	struct conv_cursor bytes = conv_cursor_over(file->bytes.items, file->bytes.count);
	CONV_TRY(conv_counts_file_add(bytes, "input", 1, &set));
	CONV_TRY(conv_count_set_sort(&set));
	CONV_TRY(conv_counts_dump(&set, &dump));
	return conv_counts_file_write(&set, "copy", again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CONV_AUTO_BUFFER struct conv_buffer file = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer once = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer twice = { 0 };
	wrap(bytes, size, &file);
	if (!fuzz_succeeded(rewrite(&file, &once)))
		return 0;
	/* What was written can be read, and is written the same again. */
	if (!fuzz_succeeded(rewrite(&once, &twice)) || once.bytes.count != twice.bytes.count ||
	    memcmp(once.bytes.items, twice.bytes.items, once.bytes.count) != 0)
		abort();
	return 0;
}

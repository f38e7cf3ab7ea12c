/* The counts that llvm-profgen and AutoFDO write as text, taken to be of this very program. */
#include "count/text/counts.h"

#include "support/fuzz.h"
#include "support/recordings.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct conv_resolver resolver = { .lock = PTHREAD_MUTEX_INITIALIZER };
	if (resolver.named.count == 0 &&
	    !fuzz_succeeded(conv_resolver_add(&resolver, "/proc/self/exe", false)))
		abort();
	if (!conv_text_counts_recognises(conv_cursor_over(bytes, size)))
		return 0;
	CONV_CLEANUP(conv_count_set_deinit) struct conv_count_set set = { 0 };
	struct conv_stream *stream = fuzz_pipe(bytes, size);
	const struct conv_text_counts_options options = { .resolver = &resolver,
							  .uses_offsets = true };
	if (fuzz_succeeded(conv_text_counts_add(stream, &options, &set)) && set.samples_read == 0)
		abort();
	conv_stream_destroy(stream);
	return 0;
}

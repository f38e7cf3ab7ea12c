/* Jitdump files and perf maps. The input is read as both, to name the samples of one recording. */
#include "count/overview.h"
#include "support/fuzz.h"
#include "support/recordings.h"

static const char recording[] =
	"host 7/7 10.0: PERF_RECORD_COMM exec: host:7/7\n"
	"host 7/7 10.1: PERF_RECORD_MMAP 7/7: [0x10000(0x1000) @ 0]: x //anon\n"
	"host 7/7 20.0: cycles:            10000\n"
	"host 7/7 25.0: cycles:            10010\n"
	"host 7/7 26.0: PERF_RECORD_FORK(8:8):(7:7)\n"
	"host 8/8 27.0: cycles:            10001\n"
	"host 7/7 40.0: cycles:            10000\n"
	"host 7/7 41.0: cycles:            10002\n"
	"host 7/7 42.0: cycles:            10fff\n";

enum {
	SAMPLES = 6
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const char *path = fuzz_file(bytes, size);
	const struct conv_read_options options = { .trace.log = &fuzz_log, .thread_count = 1 };
	const struct conv_jit_options files = {
		.files = { [CONV_JIT_DUMP] = { &path, 1 }, [CONV_JIT_PERF_MAP] = { &path, 1 } },
		.folder = "/proc/self/fd", /* for the child, which must find no file */
	};
	CONV_CLEANUP(conv_overview_deinit) struct conv_overview overview = { 0 };
	struct conv_stream *stream = fuzz_pipe(recording, strlen(recording));
	/* Damage to these files costs names, never samples. */
	if (!fuzz_succeeded(conv_overview_take(&overview, &stream, &options, &files)) ||
	    overview.jit.total.samples != SAMPLES || overview.jit.total.named_samples > SAMPLES)
		abort();
	return 0;
}

/* perf.data, in file mode and pipe mode. */
#include "support/fuzz.h"
#include "support/recordings.h"
#include "trace/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (conv_perf_reader.recognises(conv_cursor_over(bytes, size)))
		fuzz_recording(bytes, size);
	return 0;
}

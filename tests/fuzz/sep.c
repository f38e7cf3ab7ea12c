/* Traces from SEP and VTune. */
#include "support/fuzz.h"
#include "support/recordings.h"
#include "trace/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (conv_sep_reader.recognises(conv_cursor_over(bytes, size)))
		fuzz_recording(bytes, size);
	return 0;
}

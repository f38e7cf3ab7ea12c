/* Script text, and the compression and encodings that any recording may be saved with. */
#include "support/fuzz.h"
#include "support/recordings.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	fuzz_recording(bytes, size);
	return 0;
}

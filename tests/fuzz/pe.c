/* Windows binaries: headers, sections, symbols and DWARF. */
#include "support/binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (size >= strlen("MZ") && memcmp(bytes, "MZ", strlen("MZ")) == 0)
		fuzz_read_binary(fuzz_file(bytes, size), NULL, FUZZ_LINES);
	return 0;
}

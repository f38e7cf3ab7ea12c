/* Pseudo probes and the unwind table, in an ELF program. */
#include "support/binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (size >= strlen("\177ELF") && memcmp(bytes, "\177ELF", strlen("\177ELF")) == 0)
		fuzz_read_binary(fuzz_file(bytes, size), NULL, FUZZ_PROBES);
	return 0;
}

/* Runs a fuzz target on the files that are named, without libFuzzer. */
#include <stdio.h>

#include "base/buffer.h"
#include "fuzz.h"

static bool replay(const char *path)
{
	FILE *file = fopen(path, "rbe");
	if (!file)
		return false;
	CONV_AUTO_BUFFER struct conv_buffer contents = { 0 };
	while (!feof(file) && !ferror(file)) {
		char block[BUFSIZ];
		conv_buffer_append(&contents, block, fread(block, 1, sizeof(block), file));
	}
	bool is_whole = !ferror(file) && !contents.failed;
	(void)fclose(file);

	/* A copy of the exact size lets the sanitizers see a read past the end. */
	size_t size = contents.bytes.count;
	/* NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedAlloc): as much is in memory already */
	CONV_AUTO_FREE uint8_t *bytes = malloc(CONV_MAX(size, 1));
	if (!is_whole || !bytes)
		return false;
	memcpy(bytes, conv_buffer_text(&contents), size);
	LLVMFuzzerTestOneInput(bytes, size);
	return true;
}

int main(int count, char **arguments)
{
	for (int i = 1; i < count; i++) {
		printf("%s\n", arguments[i]);
		(void)fflush(stdout);
		if (!replay(arguments[i])) {
			perror(arguments[i]);
			return 1;
		}
	}
	return 0;
}

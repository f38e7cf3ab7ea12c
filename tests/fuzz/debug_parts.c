/* A binary and a .debug, .dwo, .dwp or dwz file. The input is the binary's size, and then both. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/cursor.h"
#include "support/binary.h"

/* The names that the seeds refer to. All are links to the first. */
static const char *const names[] = { "binary.debug", "run.dwo", "binary.dwp", "shared.dwz" };

static char folder[] = P_tmpdir "/hwpgo-fuzz-XXXXXX";
static int folder_descriptor;

static void remove_folder(void)
{
	for (size_t i = 0; i < CONV_ARRAY_COUNT(names); i++)
		unlinkat(folder_descriptor, names[i], 0);
	rmdir(folder);
}

static int create_part(void)
{
	if (!mkdtemp(folder) || atexit(remove_folder) != 0)
		abort();
	folder_descriptor = open(folder, O_DIRECTORY | O_CLOEXEC);
	if (folder_descriptor < 0)
		abort();
	for (size_t i = 1; i < CONV_ARRAY_COUNT(names); i++) {
		if (symlinkat(names[0], folder_descriptor, names[i]) != 0)
			abort();
	}
	return openat(folder_descriptor, names[0], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

static void write_part(struct conv_cursor contents)
{
	static int part = -1;
	if (part < 0)
		part = create_part();
	if (part < 0 || ftruncate(part, (off_t)contents.left) != 0 ||
	    pwrite(part, contents.next, contents.left, 0) != (ssize_t)contents.left)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct conv_cursor input = conv_cursor_over(bytes, size);
	uint32_t binary_size = conv_cursor_u32(&input);
	struct conv_cursor binary = conv_cursor_split(&input, binary_size);
	if (input.overrun)
		return 0;
	write_part(input);
	fuzz_read_binary(fuzz_file(binary.next, binary.left), folder, FUZZ_LINES);
	return 0;
}

#include "fuzz.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

const char *fuzz_file(const uint8_t *bytes, size_t size)
{
	static int descriptor = -1;
	static char path[sizeof("/proc/self/fd/2147483647")];
	if (descriptor < 0) {
		descriptor = memfd_create("input", 0);
		(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
	}
	if (descriptor < 0 || ftruncate(descriptor, (off_t)size) != 0 ||
	    pwrite(descriptor, bytes, size, 0) != (ssize_t)size)
		abort();
	return path;
}

static void check_message(void *context, const struct conv_error *warning)
{
	(void)context;
	if (strlen(conv_error_code(warning)) == 0 || strlen(conv_error_message(warning)) == 0)
		abort();
}

bool fuzz_succeeded(struct conv_error *error)
{
	bool succeeded = !error;
	if (error)
		check_message(NULL, error);
	conv_error_destroy(error);
	return succeeded;
}

const struct conv_log fuzz_log = { check_message, NULL };

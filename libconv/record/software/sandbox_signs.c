#include "record/software/sandbox_signs.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"
#include "record/proc.h"

enum {
	SEARCHED_SIZE_MAX = 8 << 20
};

static bool holds(struct conv_cursor bytes, const char *pattern, size_t size)
{
	return memmem(bytes.next, bytes.left, pattern, size) != NULL;
}

/* As compilers spell a rule that allows a call, the call `seccomp`, and prctl's option for it. */
static bool speaks_of_seccomp(struct conv_cursor bytes)
{
	enum {
		MOVE_SIZE = 5,
		NEARBY = 12
	};
	if (holds(bytes, "\x06\0\0\0\0\0\xff\x7f", 8) ||
	    holds(bytes, "\xbf\x3d\x01\0\0", MOVE_SIZE))
		return true;
	const uint8_t *end = bytes.next + bytes.left - NEARBY;
	for (const uint8_t *next = bytes.next + NEARBY;
	     next < end && (next = memmem(next, (size_t)(end - next), "\xbf\x16\0\0\0", MOVE_SIZE));
	     next++) {
		struct conv_cursor around = conv_cursor_over(next - NEARBY, 2 * NEARBY + MOVE_SIZE);
		if (holds(around, "\xbe\x01\0\0\0", MOVE_SIZE) ||
		    holds(around, "\xbe\x02\0\0\0", MOVE_SIZE))
			return true;
	}
	return false;
}

bool conv_may_enter_sandbox(pid_t tid)
{
	int descriptor = conv_proc_open(tid, "exe");
	if (descriptor < 0)
		return false;
	size_t size = (size_t)CONV_MIN(lseek(descriptor, 0, SEEK_END), (off_t)SEARCHED_SIZE_MAX);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
	close(descriptor);
	if (bytes == MAP_FAILED)
		return false;
	bool may = speaks_of_seccomp(conv_cursor_over(bytes, size));
	munmap(bytes, size);
	return may;
}

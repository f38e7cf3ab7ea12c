/* Moves its hot code to other memory at the same address, as loaders for huge pages do. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	PAGE = 4096
};

extern char hot_start[] __asm__("__start_hot");
extern char hot_stop[] __asm__("__stop_hot");

static volatile unsigned sink;

__attribute__((noinline)) void stayed(unsigned amount)
{
	for (unsigned i = 0; i < amount; i++)
		sink += i;
}

__attribute__((noinline, section("hot"), aligned(PAGE))) void moved(unsigned amount)
{
	for (unsigned i = 0; i < amount; i++) {
		if (i % 4 == 0)
			stayed(3);
		sink += i;
	}
}

static int move(const char *memory)
{
	size_t size = ((uintptr_t)hot_stop - (uintptr_t)hot_start + PAGE - 1) / PAGE * PAGE;
	int file = strcmp(memory, "memfd") == 0 ? memfd_create("text", 0) : -1;
	if (file >= 0 && ftruncate(file, (off_t)size) != 0)
		return -1;
	int flags = file >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, file, 0);
	if (copy == MAP_FAILED)
		return -1;
	memcpy(copy, hot_start, size);
	if (mprotect(copy, size, PROT_READ | PROT_EXEC) != 0 ||
	    mremap(copy, size, size, MREMAP_FIXED | MREMAP_MAYMOVE, hot_start) == MAP_FAILED)
		return -1;
	/* Unlike mremap, this is reported to perf. */
	return mprotect(hot_start, size, PROT_READ | PROT_EXEC);
}

int main(int argc, char **argv)
{
	if (argc > 1 && move(argv[1]) != 0)
		return EXIT_FAILURE;
	moved(40);
	return EXIT_SUCCESS;
}

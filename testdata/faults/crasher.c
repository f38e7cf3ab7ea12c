/*
 * Preloaded, this has hwpgo meet the fault that CRASH names, when it opens debug info. From then on
 * an allocation ends the process with status 77, as a signal handler must make none.
 */
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *dwarf_begin_elf(void *elf, int command, void *group);

static volatile sig_atomic_t has_crashed;

void *malloc(size_t size)
{
	if (has_crashed)
		_exit(77);
	return real_malloc(size);
}

void *dwarf_begin_elf(void *elf, int command, void *group)
{
	(void)elf, (void)command, (void)group;
	const char *crash = getenv("CRASH");
	int (*in_libdw)(void *die) = (int (*)(void *))dlsym(RTLD_NEXT, "dwarf_tag");
	if (!crash)
		return NULL;

	errno = strcmp(crash, "libdw-with-memory") == 0 ? 0 : ENOMEM;
	assert(strcmp(crash, "assertion") != 0);
	has_crashed = 1;
	if (strcmp(crash, "signal") == 0)
		(void)raise(SIGSEGV);
	if (strcmp(crash, "abort") == 0)
		abort();
	if (strcmp(crash, "null") == 0)
		*(volatile char *)group = 0;
	/* It reads the entry that it is given. */
	in_libdw(strcmp(crash, "libdw-wild") == 0 ? (char *)group + (1UL << 46)
						  : (char *)group + 8);
	return NULL;
}

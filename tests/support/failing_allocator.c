/*
 * Linked into hwpgo, this fails the allocation whose number is in FAIL_ALLOCATION, in any library.
 * With a "+" after the number, all later ones fail too. With 0, it prints how many there were.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* The allocator of glibc, by the other name that it goes by. */
#define BELOW(name) __asm__("__libc_" #name)

void *real_malloc(size_t size) BELOW(malloc);
void *real_calloc(size_t nmemb, size_t size) BELOW(calloc);
void *real_realloc(void *ptr, size_t size) BELOW(realloc);
void *real_memalign(size_t alignment, size_t size) BELOW(memalign);

static bool has_started;
static unsigned long first_failure;
static bool keeps_failing;
static atomic_ulong allocations;

__attribute__((constructor)) static void start(void)
{
	const char *setting = getenv("FAIL_ALLOCATION");
	char *rest = "";
	first_failure = setting ? strtoul(setting, &rest, 10) : 0;
	keeps_failing = *rest == '+';
	has_started = true;
}

__attribute__((destructor)) static void stop(void)
{
	keeps_failing = false;
	if (first_failure == 0)
		(void)fprintf(stderr, "allocations: %lu\n", allocations);
}

static bool fails(void)
{
	if (!has_started)
		return false;
	unsigned long number = ++allocations;
	if (number != first_failure && !(keeps_failing && number > first_failure))
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : real_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : real_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : real_realloc(ptr, size);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	size_t total;
	return __builtin_mul_overflow(nmemb, size, &total) ? NULL : realloc(ptr, total);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return fails() ? NULL : real_memalign(alignment, size);
}

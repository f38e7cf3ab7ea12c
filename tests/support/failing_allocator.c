/*
 * Linked into hwpgo, this fails the allocation whose number is in FAIL_ALLOCATION, in any library.
 * With a "+" after the number, all later ones fail too. With 0, it prints how many there were.
 * A program may also call limit_memory, after which memory runs out as it does under a real limit.
 */
#include "failing_allocator.h"

#include <errno.h>
#include <malloc.h>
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
void real_free(void *ptr) BELOW(free);

static bool has_started;
static unsigned long first_failure;
static bool keeps_failing;
static atomic_ulong allocations;
static atomic_bool is_limited;
static atomic_long spare;
static atomic_long first_shortfall;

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

void limit_memory(long size)
{
	spare = size;
	first_shortfall = 0;
	is_limited = true;
}

long lift_memory_limit(void)
{
	is_limited = false;
	return first_shortfall;
}

static bool exceeds_limit(size_t size)
{
	long shortfall = (long)size - spare;
	if (!is_limited || shortfall <= 0)
		return false;
	atomic_compare_exchange_strong(&first_shortfall, &(long){ 0 }, shortfall);
	errno = ENOMEM;
	return true;
}

static void *charge(void *ptr)
{
	spare -= (long)malloc_usable_size(ptr);
	return ptr;
}

static bool fails(size_t size)
{
	if (exceeds_limit(size))
		return true;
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
	return fails(size) ? NULL : charge(real_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
	return fails(nmemb * size) ? NULL : charge(real_calloc(nmemb, size));
}

void *realloc(void *ptr, size_t size)
{
	if (fails(size))
		return NULL;
	spare += (long)malloc_usable_size(ptr);
	return charge(real_realloc(ptr, size));
}

void free(void *ptr)
{
	spare += (long)malloc_usable_size(ptr);
	real_free(ptr);
}

void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	size_t total;
	return __builtin_mul_overflow(nmemb, size, &total) ? NULL : realloc(ptr, total);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return fails(size) ? NULL : charge(real_memalign(alignment, size));
}

#ifndef TESTS_FAILING_ALLOCATOR_H
#define TESTS_FAILING_ALLOCATOR_H

/* From now on, only this many bytes more than are now in use can be allocated. */
void limit_memory(long size);

/* Gives how much more the first allocation that failed would have needed, or 0 if none did. */
long lift_memory_limit(void);

#endif

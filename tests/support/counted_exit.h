/* Forced into a file that is built for gcov, this makes its _exit write the counters first. */
#ifndef TESTS_COUNTED_EXIT_H
#define TESTS_COUNTED_EXIT_H

#include <unistd.h>

void write_counters(void) __asm__("__gcov_dump");

#define _exit(status) (write_counters(), _exit(status))

#endif

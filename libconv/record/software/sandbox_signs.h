#ifndef CONV_RECORD_SOFTWARE_SANDBOX_SIGNS_H
#define CONV_RECORD_SOFTWARE_SANDBOX_SIGNS_H

#include <stdbool.h>
#include <sys/types.h>

/*
 * Only a preloaded agent sees a sandbox coming. A program that may enter one is left alone until it
 * has run for a while, by when most have, and its filter can be judged.
 */
bool conv_may_enter_sandbox(pid_t tid);

#endif

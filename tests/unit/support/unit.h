/* What every unit test includes: cmocka, and assertions about errors. */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

/* Declares a test that needs no fixture. */
#define UNIT_TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_succeeds(call) check_succeeds((call), __FILE__, __LINE__)

/* The call fails with `code`, and its message holds `text`. */
#define assert_fails(call, code, text) check_fails((call), (code), (text), __FILE__, __LINE__)

void check_succeeds(struct conv_error *error, const char *file, int line);
void check_fails(struct conv_error *error, enum conv_code code, const char *text, const char *file,
		 int line);

#endif

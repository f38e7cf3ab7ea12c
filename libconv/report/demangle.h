/* Symbols as people read them. */
#ifndef CONV_REPORT_DEMANGLE_H
#define CONV_REPORT_DEMANGLE_H

#include "base/buffer.h"
#include "base/strings.h"

/* A zeroed demangler is ready. It loads libstdc++ at the first C++ name. */
struct conv_demangler {
	bool tried_loading;
	void *library;
	char *(*demangle)(const char *symbol, char *buffer, size_t *size, int *status);
	struct conv_buffer plain;
};

void conv_demangler_deinit(struct conv_demangler *demangler);

/*
 * The readable name, kept in `names`, or NULL if out of memory. The numbers that make a local name
 * unique are left out. A name that cannot be demangled is otherwise unchanged.
 */
const char *conv_demangle(struct conv_demangler *demangler, const char *symbol,
			  struct conv_strings *names);

#endif

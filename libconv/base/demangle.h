/* Symbols as people read them. */
#ifndef CONV_BASE_DEMANGLE_H
#define CONV_BASE_DEMANGLE_H

#include "base/buffer.h"
#include "base/strings.h"

/* For C++ and Rust. A zeroed demangler is ready. */
struct conv_demangler {
	struct conv_buffer plain;
	struct conv_buffer readable;
};

void conv_demangler_deinit(struct conv_demangler *demangler);

/*
 * The readable name, kept in `names`, or NULL if out of memory. The numbers that make a local name
 * unique are left out. A name that cannot be demangled is otherwise unchanged.
 */
const char *conv_demangle(struct conv_demangler *demangler, const char *symbol,
			  struct conv_strings *names);

#endif

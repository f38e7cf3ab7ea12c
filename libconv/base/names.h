/* What stands for the path of a module that is no file, or for an event without a name. */
#ifndef CONV_BASE_NAMES_H
#define CONV_BASE_NAMES_H

#include "base/util.h"

/* All memory without a file is one module. Code there was generated at run time. */
#define CONV_ANONYMOUS_PATH "//anon"

/* perf follows this with the symbol that the kernel's offsets count from, such as "_text". */
#define CONV_KERNEL_PATH "[kernel.kallsyms]"

/* Addresses in no mapping, as perf calls them. A reader may map this to unmap something. */
#define CONV_UNKNOWN_PATH "[unknown]"

/* For samples without a pid, addresses that mean different things in different processes. */
#define CONV_AMBIGUOUS_PATH "[ambiguous]"

/* All addresses of a recording without mappings, if they are link addresses. */
#define CONV_LINKED_PATH "[no mappings recorded]"

/* The event of samples that name none. */
#define CONV_UNNAMED_EVENT "[unnamed]"

/* Libraries are mapped straight out of these, several from one file. */
static inline bool conv_path_is_archive(const char *path)
{
	return conv_ends_with(path, ".apk") || conv_ends_with(path, ".zip") ||
	       conv_ends_with(path, ".jar");
}

static inline bool conv_path_is_memfd(const char *path)
{
	return conv_starts_with(path, "/memfd:");
}

#endif

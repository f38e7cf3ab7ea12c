/* The programs of a build that `optimize` steps in front of. The shim includes this too. */
#ifndef CMD_OPTIMIZE_TOOLS_H
#define CMD_OPTIMIZE_TOOLS_H

#include <string.h>

/* The shim runs `$HWPGO_WRAPPER --wrap-tool FILE ARGV0 ARGUMENT...` in a tool's place. */
#define WRAPPER_VARIABLE "HWPGO_WRAPPER"
#define WRAPPER_OPTION "--wrap-tool"

enum tool {
	TOOL_CLANG,
	TOOL_GCC,
	TOOL_RUSTC,
	TOOL_STRIP,
	TOOL_SCCACHE,
	TOOL_OTHER,
};

enum {
	COMPILER_COUNT = TOOL_STRIP
};

/* By a name such as x86_64-linux-gnu-gcc-12, in which only the word before the version counts. */
static inline enum tool tool_named(const char *path)
{
	static const struct {
		char name[10];
		enum tool tool;
	} known[] = {
		{ "clang", TOOL_CLANG },     { "clang++", TOOL_CLANG }, { "gcc", TOOL_GCC },
		{ "g++", TOOL_GCC },	     { "cc", TOOL_GCC },	{ "c++", TOOL_GCC },
		{ "gfortran", TOOL_GCC },    { "rustc", TOOL_RUSTC },	{ "strip", TOOL_STRIP },
		{ "sccache", TOOL_SCCACHE },
	};
	const char *end = path + strlen(path);
	while (end > path && strchr("0123456789.-", end[-1]))
		end--;
	const char *word = end;
	while (word > path && word[-1] != '-' && word[-1] != '/')
		word--;
	size_t length = (size_t)(end - word);
	for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
		if (strlen(known[i].name) == length && memcmp(known[i].name, word, length) == 0)
			return known[i].tool;
	}
	return TOOL_OTHER;
}

#endif

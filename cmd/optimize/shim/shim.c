/*
 * Preloaded into every program of a build. In a compiler it hands over to hwpgo before main. That
 * reaches compilers however they are named or started, which neither PATH nor CFLAGS does.
 */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "optimize/tools.h"

/* glibc passes main's arguments to constructors. */
__attribute__((constructor)) static void hand_over(int count, char **arguments)
{
	char path[PATH_MAX];
	char *wrapper = getenv(WRAPPER_VARIABLE);
	ssize_t length = wrapper ? readlink("/proc/self/exe", path, sizeof(path) - 1) : 0;
	if (length <= 0)
		return;
	path[length] = '\0';
	char **words = tool_named(path) == TOOL_OTHER
			       ? NULL
			       : (char **)calloc((size_t)count + 4, sizeof(*words));
	if (!words)
		return;
	words[0] = "hwpgo";
	words[1] = WRAPPER_OPTION;
	words[2] = path;
	memcpy((void *)(words + 3), (void *)arguments, (size_t)count * sizeof(*words));
	/* Whoever named the wrapper also had this library loaded. */
	/* NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint) */
	execv(wrapper, words);
	free((void *)words);
}

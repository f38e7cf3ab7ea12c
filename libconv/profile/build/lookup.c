#include "profile/build/lookup.h"

#define REGION ".omp_outlined"

size_t conv_split_origin_length(const char *name)
{
	const char *suffix = strstr(name, ".cold.");
	return suffix ? (size_t)(suffix - name) : 0;
}

bool conv_is_outlined_region(const char *name)
{
	if (strstr(name, ".omp_"))
		return true;
	const char *block = strstr(name, "_block_invoke");
	return block && strchr(block, '.');
}

bool conv_is_resolver(const char *name)
{
	return strstr(name, ".resolver") != NULL;
}

/* A nested region is named after the one around it. */
static const char *innermost_region(const char *name)
{
	const char *last = NULL;
	for (const char *next = name; (next = strstr(next, REGION)); next++)
		last = next;
	return last && last != name && !strstr(last, ".omp.reduction") ? last : NULL;
}

bool conv_is_region_shell(const char *name)
{
	return innermost_region(name) && !conv_is_region_body(name);
}

bool conv_is_region_body(const char *name)
{
	const char *region = innermost_region(name);
	return region && conv_starts_with(region, REGION "_debug__");
}

bool conv_is_await_wrapper(const char *name)
{
	return strstr(name, ".__await_suspend_wrapper__") != NULL;
}

size_t conv_lookup_length(const char *name)
{
	if (conv_is_await_wrapper(name))
		return strlen(name);
	/* clang spares the unique names of the source's functions, but not those derived from them.
	 */
	if (!strstr(name, CONV_UNIQUE_SUFFIX) || conv_is_outlined_region(name))
		return strcspn(name, ".");
	size_t origin_length = conv_split_origin_length(name);
	return origin_length > 0 ? origin_length : strlen(name);
}

const char *conv_lookup_remedy(const char *name)
{
	if (conv_is_looked_up(name))
		return "clang may pass over a function that has OpenMP regions, blocks or versions, "
		       "and before clang 22 a coroutine, so move its hot code into a plain function";
	if (conv_starts_with(name, ".omp_"))
		return "clang looks up no OpenMP task, so move the body of each hot task into a "
		       "function";
	if (conv_is_outlined_region(name) || conv_ends_with(name, CONV_DISPLACED_SUFFIX))
		return "clang gives a function and its OpenMP regions or blocks the same counts, so "
		       "move the body of each hot one into a function, or for OpenMP build with -g "
		       "and use `hwpgo convert` without probes";
	if (conv_starts_with(name, "_ZN") && strstr(name, ".."))
		return "LLVM cuts Rust's legacy names at their first dot, so build with "
		       "-Csymbol-mangling-version=v0";
	return "clang looks for these counts under another name, so use `hwpgo convert` without "
	       "probes, on a binary that has its symbols";
}

/* The rest of the name of a member of std::coroutine_handle, or NULL. */
static const char *handle_member(const char *name)
{
	return conv_starts_with(name, "_ZNKSt") ? strstr(name, "16coroutine_handleI") : NULL;
}

bool conv_resumes_coroutine(const char *caller, const char *callee)
{
	const char *member = handle_member(caller);
	return member && !handle_member(callee) &&
	       (strstr(member, "E6resume") || strstr(member, "E7destroy") || strstr(member, "Ecl"));
}

bool conv_is_late_call(const char *caller, const char *callee)
{
	return conv_is_await_wrapper(callee) || conv_resumes_coroutine(caller, callee);
}

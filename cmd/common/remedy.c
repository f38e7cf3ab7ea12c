#include "common/remedy.h"

#include "base/util.h"

static const struct advice {
	const char *code;
	const char *remedy;
} general_advice[] = {
	{ "usage", "correct the command line, as --help describes it" },
	{ "no-memory", "free some memory, use fewer threads (-j 1), or give less input" },
	{ "io", "check that the path exists, that it may be used, and that the disk has room" },
	{ "wrong-kind", "check that the right file is named" },
	{ "damaged", "copy or make the file again" },
	{ "truncated", "copy or make the file again" },
	{ "binary-absent", "record a run that uses the binary" },
	{ "no-debug-info",
	  "build with -gline-tables-only -fdebug-info-for-profiling, or name the debug file" },
};

const char *remedy_of(const char *code, const char *message)
{
	const char *remedy = NULL;
	for (const char *next = message; (next = strstr(next, "; ")); remedy = next)
		next += strlen("; ");
	if (remedy)
		return remedy;
	for (size_t i = 0; i < CONV_ARRAY_COUNT(general_advice); i++) {
		if (strcmp(code, general_advice[i].code) == 0)
			return general_advice[i].remedy;
	}
	return "remove the cause that the message names";
}

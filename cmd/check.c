#include "verbs.h"

enum exit_status run_check(char **arguments)
{
	(void)arguments;
	return misuse(NULL, "check is not available yet");
}

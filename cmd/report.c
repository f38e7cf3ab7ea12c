#include "verbs.h"

enum exit_status run_report(char **arguments)
{
	(void)arguments;
	return misuse(NULL, "report is not available yet");
}

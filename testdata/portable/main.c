/* Runs the portable program on Linux. */
#include <stdlib.h>

#include "portable.h"

int main(void)
{
	portable_run(abs);
	return EXIT_SUCCESS;
}

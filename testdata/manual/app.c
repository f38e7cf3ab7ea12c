/* Takes branches for three seconds of CPU time, on any machine. */
#include <time.h>

static volatile unsigned long sink;

static unsigned long orbit_length(unsigned long value)
{
	unsigned long steps = 0;
	while (value > 1) {
		if (value % 2 == 0)
			value /= 2;
		else
			value = 3 * value + 1;
		steps++;
	}
	return steps;
}

int main(void)
{
	while (clock() < 3 * CLOCKS_PER_SEC) {
		for (unsigned long value = 1; value < 10000; value++)
			sink += orbit_length(value);
	}
	return 0;
}

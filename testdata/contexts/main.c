#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "contexts.h"

static volatile unsigned long sink;

static inline unsigned twice(unsigned value)
{
	unsigned first = relay(value);
	return first + relay(value + 1);
}

static OUT_OF_LINE void work(unsigned round)
{
	sink += (unsigned long)evaluate("(1+2)*-(3+4*(5+-(6*7+(8))))+9*(1+(2+(3*-4)))");
	sink += fibonacci(5 + round % 3);
	sink += count_orbit(7 + round);
	sink += twice(round);
	for (unsigned choice = 0; choice < 4; choice++)
		sink += dispatch(choice, round);
	if (round % 4 == 0)
		sink += sort_and_sum(8);
}

/* With an argument, that is the number of rounds. With a second, a child does them too. */
int main(int count, char **arguments)
{
	unsigned rounds = count > 1 ? (unsigned)strtoul(arguments[1], NULL, 10) : 12;
	pid_t child = count > 2 ? fork() : 0;
	for (unsigned round = 0; round < rounds; round++)
		work(round);
	if (child > 0)
		waitpid(child, NULL, 0);
	return 0;
}

/* Calls through pointers from three places, each of which has its own targets. */
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

typedef int step(int value);

static volatile int sink;

NOINLINE int often(int value)
{
	sink = value;
	return value + 1;
}

NOINLINE int seldom(int value)
{
	sink = value;
	return value + 2;
}

NOINLINE int last(int value)
{
	sink = value;
	return value + 3;
}

static step *volatile mixed[4] = { often, often, often, seldom };
static step *volatile outside = abs;
static step *volatile tail = last;

NOINLINE int call_mixed(int value)
{
	return 2 * mixed[value % 4](value);
}

NOINLINE int call_outside(int value)
{
	return 2 * outside(value);
}

NOINLINE int jump_to_last(int value)
{
	return tail(value);
}

/* It looks like a thunk, and is none. */
NOINLINE int forward_thunk(int value)
{
	return jump_to_last(value);
}

int main(void)
{
	for (int i = 0; i < 100; i++) {
		sink = call_mixed(i);
		sink = call_outside(i);
		sink = forward_thunk(i);
	}
	return EXIT_SUCCESS;
}

/* Recursion through several functions and call sites. */
#include "contexts.h"

static long sum(const char **next);

static inline int accept(const char **next, char wanted)
{
	if (**next != wanted)
		return 0;
	++*next;
	return 1;
}

static OUT_OF_LINE long factor(const char **next)
{
	if (accept(next, '-'))
		return 1 ^ -factor(next);
	if (!accept(next, '('))
		return *(*next)++ - '0';
	long value = sum(next);
	accept(next, ')');
	return value;
}

static inline long product(const char **next)
{
	long value = factor(next);
	while (accept(next, '*'))
		value *= factor(next);
	return value;
}

static long sum(const char **next)
{
	long value = product(next);
	while (accept(next, '+'))
		value += product(next);
	return value;
}

long evaluate(const char *text)
{
	return sum(&text);
}

/* The work that every process and plugin does, in a different amount each. */
#ifndef WORK_H
#define WORK_H

static inline unsigned collatz_step(unsigned number)
{
	if (number % 2 == 0)
		return number / 2;
	return (3 * number) + 1;
}

static __attribute__((noinline)) unsigned collatz_length(unsigned number)
{
	unsigned length = 0;

	while (number != 1) {
		number = collatz_step(number);
		length++;
	}
	return length;
}

static inline void work(unsigned amount)
{
	volatile unsigned longest = 0;

	for (unsigned number = 1; number <= amount; number++) {
		unsigned length = collatz_length(number);
		if (length > longest)
			longest = length;
	}
}

#endif

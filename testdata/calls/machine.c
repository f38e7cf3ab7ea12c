/* A switch table, indirect calls, tail calls, identical functions and cold paths. */
#include <stdio.h>

#include "calls.h"

/* numbers.c has another function of this name. */
static NOINLINE unsigned adjust(unsigned value)
{
	if (value % 3 == 0)
		return value / 3;
	return value + 7;
}

/* These two are alike, for identical code folding. */
static NOINLINE unsigned left_twin(unsigned value)
{
	return (value * 37) + 11;
}

static NOINLINE unsigned right_twin(unsigned value)
{
	return (value * 37) + 11;
}

static NOINLINE unsigned tail_call(unsigned value)
{
	return adjust(mix(value, value >> 3));
}

static unsigned (*const volatile operations[])(unsigned) = { adjust, left_twin, tail_call };

static NOINLINE unsigned indirect_tail_call(unsigned value)
{
	return operations[value % 3](value);
}

static volatile unsigned rare_events;

static __attribute__((cold, noinline)) void note_rare_event(unsigned value)
{
	rare_events += value;
}

/* gcc inlines the test and leaves the rest as machine_settle.part.0. */
unsigned machine_settle(unsigned state)
{
	if (__builtin_expect(state % 4 != 0, 1))
		return state;
	for (unsigned i = 0; i < state % 5; i++)
		state = mix(adjust(state), tail_call(state + i)) + mix(left_twin(i), adjust(i));
	return mix(state, right_twin(state));
}

static unsigned execute(unsigned code, unsigned state)
{
	switch (code % 8) {
	case 0:
		return machine_settle(state + code);
	case 1:
		return mix(state, code >> 4);
	case 2:
		return left_twin(state) ^ right_twin(code);
	case 3:
		return operations[state % 3](state) + 1;
	case 4:
		return tail_call(state) + tail_call(code);
	case 5:
		return indirect_tail_call(state) - 1;
	case 6:
		return adjust(state) * 5;
	default:
		return ~machine_settle(state);
	}
}

unsigned machine_run(const unsigned *program, size_t length)
{
	unsigned state = 1;

	if (length == 0) {
		fputs("empty program\n", stderr);
		return 0;
	}
	for (size_t i = 0; i < length; i++) {
		state = execute(program[i], state);
		/* Cold, yet it runs: a split function then has samples in both parts. */
		if (program[i] % 29 == 0) {
			note_rare_event(state);
			state = mix(state, rare_events);
		}
	}
	return state;
}

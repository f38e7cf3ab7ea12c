/* A program whose functions behave differently for each caller. */
#ifndef CONTEXTS_H
#define CONTEXTS_H

#define OUT_OF_LINE __attribute__((noinline))

/* Sums, products, signs and brackets of single digits. */
long evaluate(const char *text);

unsigned fibonacci(unsigned index);
unsigned count_orbit(unsigned value);
unsigned relay(unsigned value);
unsigned dispatch(unsigned choice, unsigned value);
unsigned sort_and_sum(unsigned count);

#endif

#include "work.h"

volatile unsigned long sink;
volatile int even = 0;
volatile int odd = 1;

__attribute__((noinline)) static void stir(unsigned long value)
{
	for (int i = 0; i < 3 + odd; i++)
		sink += value >> i;
}

void step(unsigned long value, const volatile int *parity)
{
	if (*parity) {
		sink ^= value;
		odd = 1;
	} else {
		stir(value);
		even = 0;
	}
	sink++;
}

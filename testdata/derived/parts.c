/* Functions that clang clones, or splits when told to. */
static volatile unsigned long sink;

__attribute__((cold, noinline)) static void complain(unsigned long value)
{
	sink -= value;
}

__attribute__((target_clones("sse4.2", "default"))) void cloned(long rounds)
{
	for (long i = 0; i < rounds; i++) {
		if (i % 4 == 0)
			sink = i; /* every fourth */
		sink ^= 1;
	}
}

void split(long value)
{
	if (value % 5 == 0) {
		complain(value);
		complain(value + 1);
		sink = value * 3; /* every fifth */
		complain(value * 7);
		complain(value * 9);
	}
	sink ^= 2;
}

int main(void)
{
	void (*volatile call)(long) = split;
	cloned(4000);
	for (long i = 0; i < 4000; i++)
		call(i);
	return 0;
}

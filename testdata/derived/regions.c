/* OpenMP constructs, each with a loop whose counts are known. The argument says which of them run.
 */
static volatile unsigned long sink;

__attribute__((noinline)) static void tally(unsigned long value)
{
	sink += value;
}

static inline void scramble(unsigned long value)
{
	if (value % 5 == 0)
		sink = value; /* every fifth */
	sink ^= 3;
}

__attribute__((noinline)) void one_region(long rounds)
{
	tally(1);
	tally(2);
#pragma omp parallel
	for (long i = 0; i < rounds; i++) {
		if (i % 4 == 0)
			sink = i; /* every fourth */
		sink ^= 1;
	}
	tally(3);
}

__attribute__((noinline)) void two_regions(long rounds)
{
#pragma omp parallel
	for (long i = 0; i < rounds; i++) {
		if (i % 8 == 0)
			sink = i; /* every eighth */
		sink ^= 1;
	}
#pragma omp parallel
	for (long i = 0; i < rounds; i++) {
		if (i % 10 == 0)
			sink = i; /* every tenth */
		sink ^= 2;
	}
}

__attribute__((noinline)) void in_a_task(long rounds)
{
#pragma omp task
	for (long i = 0; i < rounds; i++)
		scramble(i);
}

int main(int count, char **words)
{
	void (*const works[])(long) = { one_region, two_regions, in_a_task };
	works[*words[count - 1] - '0'](4000);
	return 0;
}

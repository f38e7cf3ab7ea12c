/* Functions that optimisers clone under a new name. */
struct pair {
	unsigned used;
	unsigned unused[8];
};

static volatile unsigned result;

static __attribute__((noinline)) unsigned reads_one_member(const struct pair *pair)
{
	return pair->used * result;
}

static __attribute__((noinline)) unsigned takes_callback(unsigned (*step)(unsigned), unsigned count)
{
	unsigned sum = 0;
	for (unsigned i = 0; i < count; i++)
		sum += step(i + result);
	return sum;
}

static unsigned square(unsigned value)
{
	return value * value;
}

static unsigned twice(unsigned value)
{
	return value + value;
}

int main(int argc, char **argv)
{
	(void)argv;
	for (unsigned i = 0; i < 20; i++) {
		struct pair pair = { .used = i + argc };
		result = reads_one_member(&pair);
		result = takes_callback(square, i);
		result = takes_callback(twice, i);
	}
	return 0;
}

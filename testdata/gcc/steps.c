/* Code that gcc clones, splits and inlines, with counts that follow from the source. */
#define APART __attribute__((noinline))

enum {
	ROUNDS = 1000
};

volatile int sink;

APART int common(int value)
{
	return value + 3;
}

APART int rare(int value)
{
	return value * 5;
}

int (*volatile handlers[])(int) = { common, rare };

APART int wrap(int value)
{
	return value ^ sink;
}

APART int dispatch(int round)
{
	return wrap(handlers[round % 10 == 0](round));
}

APART void branch(int round)
{
	if (round % 4 == 0)
		sink = 41;
	else
		sink += 42;
}

/* clang-format off */
APART void one_line(int round)
{
	if (round % 5 != 0) sink = 51; else sink += wrap(52);
}
/* clang-format on */

/* Gets a clone for each mode. */
static APART void cloned(int mode, int round)
{
	sink = 61;
	for (int i = 0; i < mode; i++)
		sink = round / mode;
}

/* The test is inlined into callers, and the rest becomes split.part.0. */
void split(int round)
{
	if (__builtin_expect(round % 8 != 0, 1))
		return;
	sink = 71;
	sink = wrap(wrap(wrap(round)));
	sink = wrap(wrap(wrap(sink)));
	sink = wrap(wrap(wrap(sink)));
	sink = wrap(wrap(wrap(sink)));
	sink = wrap(wrap(wrap(sink)));
}

/* Too large for the early inliner, unless the profile asks for it. */
static void inlined(int round)
{
	sink = wrap(wrap(wrap(round)));
	sink = wrap(wrap(wrap(sink)));
	if (round % 20 == 0)
		sink = 81;
	sink = wrap(wrap(wrap(sink)));
}

/* Its loop begins at its first instruction. */
APART void drain(volatile int *left)
{
	while (--*left > 0)
		;
}

APART void step(int round)
{
	split(round);
	inlined(round);
	cloned(2, round);
	cloned(3, round);
}

int main(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		sink = dispatch(round);
		branch(round);
		one_line(round);
		step(round);
		split(2 * round);
		volatile int left = 3;
		drain(&left);
	}
	return 0;
}

#define APART __attribute__((noipa))

extern volatile int sink;

void second(void);

static APART void work(int round)
{
	if (round % 4 != 0)
		sink = 51;
}

APART void second(void)
{
	for (int round = 0; round < 2000; round++)
		work(round);
}

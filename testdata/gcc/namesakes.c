/* With namesakes_too.c: static functions of one name, and functions that first run out of order. */
#define APART __attribute__((noipa))

volatile int sink;

void second(void);

static APART void work(int round)
{
	if (round % 4 == 0)
		sink = 41;
}

APART void third(void)
{
	for (int round = 0; round < 500; round++)
		sink += round;
}

APART void first(void)
{
	for (int round = 0; round < 1000; round++)
		work(round);
}

APART void fourth(void)
{
	for (int round = 0; round < 500; round++)
		sink -= round;
}

int main(void)
{
	first();
	second();
	third();
	fourth();
	return 0;
}

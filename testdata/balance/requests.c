/* An event loop. Each of its calls is made once for each request. */
#include <setjmp.h>
#include <unistd.h>

#define STEP(name)                                         \
	__attribute__((noinline)) static void name(void)   \
	{                                                  \
		for (volatile int i = 0; i < 2; i++)       \
			__asm__ volatile("" ::"r"(#name)); \
	}

STEP(parse)
STEP(execute)
STEP(reply)

static jmp_buf on_error;

__attribute__((noinline)) static void receive(void)
{
	if (getppid() < 0)
		longjmp(on_error, 1);
}

int main(void)
{
	if (setjmp(on_error))
		return 1;
	for (int i = 0; i < 300; i++) {
		receive();
		parse();
		execute();
		reply();
	}
	return 0;
}

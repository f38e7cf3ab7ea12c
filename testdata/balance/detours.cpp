/* Usage: detours WAY. Leaves its calls, or comes back to them, in some way other than a return. */
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <ucontext.h>

static jmp_buf place;
static ucontext_t context;
static volatile int count;

__attribute__((noinline)) static void step()
{
	count = count + 1;
}

[[noreturn]] __attribute__((noinline)) static void jump()
{
	longjmp(place, 1);
}

static void by_longjmp()
{
	setjmp(place);
	step();
	if (count < 100)
		jump();
}

static void by_context()
{
	getcontext(&context);
	step();
	if (count < 100)
		setcontext(&context);
}

static void by_signal()
{
	signal(SIGUSR1, [](int) { step(); });
	while (count < 100)
		raise(SIGUSR1);
}

/* Without optimization, the landing pad comes right after the call that throws. */
static void by_exception()
{
	while (count < 12) {
		try {
			throw 1;
		} catch (int) {
			step();
		}
	}
}

int main(int, char **arguments)
{
	void (*const ways[])() = { by_longjmp, by_context, by_signal, by_exception };
	ways[strtol(arguments[1], nullptr, 10)]();
}

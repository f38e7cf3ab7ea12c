// A coroutine that is entered once, and does all its work when resumed.
#include "task.hpp"

static volatile unsigned result;

__attribute__((noinline)) Task count_up(unsigned limit)
{
	for (unsigned i = 0; i < limit; i++) {
		if (i % 8 == 0)
			result = result * 3;
		co_await std::suspend_always{};
	}
}

int main()
{
	Task task = count_up(200);
	while (!task.handle.done())
		task.handle.resume();
	task.handle.destroy();
	return 0;
}

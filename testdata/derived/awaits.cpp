// A coroutine that is inlined where it is resumed, and an awaiter that does some work.
#include "../awkward/task.hpp"

static volatile unsigned long sink;

struct Pause {
	long round;
	static bool await_ready()
	{
		return false;
	}
	void await_suspend(std::coroutine_handle<> /*unused*/) const
	{
		if (round % 5 == 0)
			sink = round; /* every fifth */
		sink = 1;
	}
	void await_resume() const
	{
	}
};

static Task work()
{
	for (long i = 0;; i++) {
		if (i % 4 == 0)
			sink = i; /* every fourth */
		co_await Pause{ i };
	}
}

int main()
{
	Task task = work();
	for (long i = 0; i < 4000; i++)
		task.handle.resume();
	task.handle.destroy();
	return 0;
}

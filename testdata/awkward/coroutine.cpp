// A coroutine that is entered once, and does all its work when resumed.
#include <coroutine>

struct Task {
	struct promise_type {
		Task get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<promise_type> handle;
};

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

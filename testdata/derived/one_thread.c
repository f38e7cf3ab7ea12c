/* The OpenMP runtime of a team of one, which runs everything at once. */
#include <stdlib.h>

struct task {
	void *shared;
	int (*run)(int thread, struct task *task);
};

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __kmpc_fork_call(void *place, int count, void (*region)(int *, int *, void *), void *argument)
{
	(void)place;
	int thread = count - 1;
	region(&thread, &thread, argument);
}

int __kmpc_global_thread_num(void)
{
	return 0;
}

struct task *__kmpc_omp_task_alloc(void *place, int thread, int flags, size_t size,
				   size_t shared_size, int (*run)(int, struct task *))
{
	(void)place;
	(void)thread;
	(void)flags;
	struct task *task = calloc(1, size + shared_size);
	if (!task)
		abort();
	*task = (struct task){ (char *)task + size, run };
	return task;
}

int __kmpc_omp_task(void *place, int thread, struct task *task)
{
	(void)place;
	task->run(thread, task);
	free(task);
	return 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

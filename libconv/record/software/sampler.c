/* Sampling without hardware: decides when each thread is stopped. */
#include "record/sampler.h"

#include <sched.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "record/proc.h"
#include "record/software/attach.h"
#include "record/software/tracer.h"

#define DEFAULT_PERIOD_NS (3 * CONV_MILLISECOND_NS)
/* What a stop costs a thread besides its burst, as measured in a virtual machine. */
#define STOP_COST_NS UINT64_C(40000)
/* A thread stops within this time unless it has to wait for a CPU. */
#define STOP_WAIT_NS UINT64_C(100000)
#define SETTLING_NS CONV_SECOND_NS

enum {
	/* By default, a thread runs at least this many times as long as it is stopped. */
	RUN_TO_PAUSE_RATIO = 40,
	POLLS_PER_TICK = 128,
};

struct sampler {
	struct conv_tracer tracer;
	uint64_t next_tick_ns;
	size_t next_to_poll;
	uint64_t ticks;
};

/* Each thread is watched through two open files. */
static void allow_many_files(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static struct conv_error *start(const struct conv_record_options *options, pid_t target,
				struct conv_record_report *report, void **state)
{
	struct sampler *sampler = calloc(1, sizeof(*sampler));
	if (!sampler)
		return conv_error_no_memory();
	*state = sampler;
	struct conv_tracer *tracer = &sampler->tracer;
	tracer->options = options;
	tracer->report = report;
	tracer->target = target;
	tracer->awaits_exec = options->command != NULL;
	tracer->period_ns =
		options->frequency ? CONV_SECOND_NS / options->frequency : DEFAULT_PERIOD_NS;
	tracer->usual_cost_ns = STOP_COST_NS;

	allow_many_files();
	CONV_TRY(conv_lookahead_create(&tracer->lookahead));
	CONV_TRY(conv_spool_create(options, tracer->period_ns, report, &tracer->spool));
	tracer->mappings.spool = tracer->spool;
	tracer->tasks = (struct conv_tasks){ .spool = tracer->spool, .report = report };
	tracer->quiet_ns = conv_now_ns();
	return conv_attach(&tracer->tasks, target, !options->command);
}

static void destroy(void *state)
{
	struct sampler *sampler = state;
	conv_tasks_deinit(&sampler->tracer.tasks);
	conv_mapping_reader_deinit(&sampler->tracer.mappings);
	conv_spool_destroy(sampler->tracer.spool);
	conv_lookahead_destroy(sampler->tracer.lookahead);
	free(sampler);
}

static uint64_t period_of(const struct conv_tracer *tracer)
{
	if (tracer->options->frequency)
		return tracer->period_ns;
	return CONV_MAX(tracer->period_ns,
			(tracer->usual_cost_ns + STOP_COST_NS) * RUN_TO_PAUSE_RATIO);
}

/* Waiting awake spares the thread the time that it would take to wake us. */
static struct conv_error *sample(struct conv_tracer *tracer, struct conv_task *task)
{
	pid_t tid = task->tid;
	task->activity.debt_ns += (int64_t)period_of(tracer);
	conv_tracer_interrupt(task, true);
	uint64_t give_up_ns = conv_now_ns() + STOP_WAIT_NS;
	while (task && task->is_wanted && conv_now_ns() < give_up_ns) {
		sched_yield();
		CONV_TRY(conv_tracer_serve(tracer));
		task = conv_tasks_find(&tracer->tasks, tid);
	}
	return NULL;
}

static struct conv_error *tick(struct sampler *sampler)
{
	struct conv_tracer *tracer = &sampler->tracer;
	size_t polls = CONV_MIN(tracer->tasks.all.count, (size_t)POLLS_PER_TICK);
	for (size_t i = 0; i < polls && tracer->tasks.all.count > 0 && !tracer->awaits_exec; i++) {
		struct conv_task *task =
			tracer->tasks.all.items[sampler->next_to_poll % tracer->tasks.all.count];
		sampler->next_to_poll++;
		if (conv_activity_poll(&task->activity, task->tid, conv_now_ns()) &&
		    !task->is_interrupted && task->repair.state == CONV_REPAIR_NONE)
			CONV_TRY(sample(tracer, task));
	}
	/* Uneven steps cannot fall into step with the program. */
	uint64_t usual_step_ns = period_of(tracer) / 2;
	sampler->ticks++;
	sampler->next_tick_ns =
		conv_now_ns() + usual_step_ns / 2 +
		conv_hash_integer(conv_hash_integer(sampler->ticks)) % usual_step_ns;
	return conv_spool_tend(tracer->spool, conv_now_ns());
}

/* Ends the restarted calls whose time is up. Returns when the next one's will be. */
static uint64_t enforce_deadlines(struct conv_tracer *tracer)
{
	uint64_t now_ns = conv_now_ns();
	uint64_t next_ns = UINT64_MAX;
	conv_vector_for_each(task, &tracer->tasks.all) {
		uint64_t deadline_ns = (*task)->repair.deadline_ns;
		if (deadline_ns == 0 || (*task)->is_interrupted)
			continue;
		if (deadline_ns <= now_ns)
			conv_tracer_interrupt(*task, false);
		else
			next_ns = CONV_MIN(next_ns, deadline_ns);
	}
	return next_ns;
}

static struct conv_error *work(void *state, struct conv_sampler_status *status)
{
	struct sampler *sampler = state;
	struct conv_tracer *tracer = &sampler->tracer;
	CONV_TRY(conv_tracer_serve(tracer));
	if (conv_now_ns() >= sampler->next_tick_ns)
		CONV_TRY(tick(sampler));
	uint64_t deadline_ns = enforce_deadlines(tracer);

	status->target_has_ended = tracer->target_has_ended;
	status->target_is_stopped = tracer->target_is_stopped;
	status->target_stops = tracer->target_stops;
	status->all_have_ended = tracer->tasks.all.count == 0;
	status->next_work_ns = tracer->served_in_a_row == CONV_STOPS_IN_A_ROW
				       ? 0
				       : CONV_MIN(sampler->next_tick_ns, deadline_ns);
	return NULL;
}

static bool must_stop_before_release(const struct conv_task *task)
{
	/* A thread that is let go at the entry to a call would have that call interrupted. */
	if (task->stops_at_entry || task->repair.state == CONV_REPAIR_CONTINUING)
		return true;
	/* One that is awake may be on its way out of a call that we have disturbed. */
	struct conv_proc_status status;
	return (!task->repair.is_ending || task->repair.is_at_entry) &&
	       conv_proc_status(task->tid, &status) && (status.state == 'R' || status.state == 't');
}

/* Returns whether any thread still depends on us. */
static bool wind_down(struct conv_tracer *tracer)
{
	bool is_needed = false;
	conv_vector_for_each(each, &tracer->tasks.all) {
		struct conv_task *task = *each;
		if (!task->is_interrupted && must_stop_before_release(task))
			conv_tracer_interrupt(task, false);
		task->repair.is_ending = true;
		task->is_wanted = false;
		is_needed |= task->is_interrupted;
	}
	return is_needed;
}

/* Our exit will detach every thread, which unlike PTRACE_DETACH needs none of them to stop. */
static struct conv_error *settle(void *state)
{
	struct conv_tracer *tracer = &((struct sampler *)state)->tracer;
	uint64_t give_up_ns = conv_now_ns() + SETTLING_NS;
	CONV_TRY(conv_tracer_serve(tracer));
	while (wind_down(tracer) && conv_now_ns() < give_up_ns) {
		nanosleep(&(struct timespec){ .tv_nsec = STOP_WAIT_NS }, NULL);
		CONV_TRY(conv_tracer_serve(tracer));
	}
	return NULL;
}

static struct conv_error *finish(void *state)
{
	struct sampler *sampler = state;
	struct conv_tracer *tracer = &sampler->tracer;
	conv_vector_for_each(task, &tracer->tasks.all) {
		if ((*task)->tid == (*task)->process->pid)
			conv_report_survivor(tracer->report, (*task)->tid);
	}
	return conv_spool_finish(tracer->spool);
}

const struct conv_sampler conv_software_sampler = {
	.start = start,
	.work = work,
	.settle = settle,
	.finish = finish,
	.destroy = destroy,
};

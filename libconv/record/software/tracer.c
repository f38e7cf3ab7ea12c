#include "record/software/tracer.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"

enum {
	CALL_STOP = SIGTRAP | 0x80
};
/* Reading mappings that give no sign of a change may take this share of the time. */
enum {
	MAPPING_TIME_RATIO = 200
};

void conv_tracer_interrupt(struct conv_task *task, bool for_sample)
{
	task->interrupted_ns = conv_now_ns();
	task->is_interrupted = ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL) == 0;
	task->is_wanted = task->is_interrupted && for_sample;
}

/* The kernel does not say when a thread stopped, so its pause counts from when it had not yet. */
static uint64_t note_pause(struct conv_tracer *tracer, uint64_t was_running_ns)
{
	uint64_t pause_ns = conv_now_ns() - was_running_ns;
	tracer->report->longest_pause_ns = CONV_MAX(tracer->report->longest_pause_ns, pause_ns);
	return pause_ns;
}

static void let_run(struct conv_task *task, int signal_number)
{
	bool is_watched = conv_repair_watches(&task->repair);
	task->stops_at_entry = is_watched && !task->repair.is_at_entry;
	/* We will not see the end of an unwatched call. */
	if (!is_watched)
		task->repair.state = CONV_REPAIR_NONE;
	ptrace(is_watched ? PTRACE_SYSCALL : PTRACE_CONT, task->tid, NULL, (long)signal_number);
}

/* From any stop but a sample's. */
static void resume(struct conv_tracer *tracer, struct conv_task *task, int signal_number)
{
	if (!tracer->awaits_exec) {
		tracer->report->other_stops++;
		note_pause(tracer, tracer->quiet_ns);
	}
	let_run(task, signal_number);
}

/* Code that is new, or that lies in no known mapping, may have just been loaded. */
static struct conv_error *refresh_mappings(struct conv_tracer *tracer, const struct conv_task *task,
					   uint64_t time_ns)
{
	struct conv_traced_process *process = task->process;
	bool is_stale = time_ns >= process->mappings_stale_ns;
	if (!is_stale && !conv_lookahead_saw_new_code(tracer->lookahead) &&
	    conv_burst_is_mapped(&tracer->burst, &process->mappings))
		return NULL;
	uint64_t start_ns = conv_now_ns();
	CONV_TRY(conv_mappings_refresh(&tracer->mappings, process->pid, task->tid, time_ns,
				       &process->mappings));
	if (is_stale)
		conv_tasks_check_name(&tracer->tasks, process, time_ns);
	process->mappings_stale_ns = start_ns + (conv_now_ns() - start_ns) * MAPPING_TIME_RATIO;
	return NULL;
}

/* The thread is resumed before anything is allocated, encoded or written. */
static struct conv_error *take_sample(struct conv_tracer *tracer, struct conv_task *task,
				      const struct user_regs_struct *registers, uint64_t seen_ns)
{
	conv_lookahead_begin(tracer->lookahead, task->tid, registers);
	conv_burst_take(&tracer->burst, tracer->lookahead, tracer->options->call_chains);
	uint64_t cost_ns = conv_now_ns() - seen_ns;
	uint64_t pause_ns = note_pause(tracer, CONV_MAX(task->interrupted_ns, tracer->quiet_ns));
	let_run(task, 0);

	struct conv_record_report *report = tracer->report;
	report->stops++;
	report->total_pause_ns += pause_ns;
	/* A moving average, in which one preemption counts for little. */
	tracer->usual_cost_ns =
		(tracer->usual_cost_ns * 31 + CONV_MIN(cost_ns, 4 * tracer->usual_cost_ns)) / 32;

	CONV_TRY(refresh_mappings(tracer, task, seen_ns));
	struct conv_event event = {
		.kind = CONV_EVENT_SAMPLE,
		.pid = (uint32_t)task->process->pid,
		.tid = (uint32_t)task->tid,
		.moment.time = seen_ns,
		.sample.period = tracer->period_ns,
	};
	conv_burst_spool(&tracer->burst, event, tracer->spool);
	return NULL;
}

/* `signal_number` is 0 for an interruption. */
static struct conv_error *at_signal(struct conv_tracer *tracer, struct conv_task *task,
				    int signal_number, bool is_wanted)
{
	uint64_t seen_ns = conv_now_ns();
	struct user_regs_struct registers;
	if (ptrace(PTRACE_GETREGS, task->tid, NULL, &registers) != 0)
		return NULL;
	bool goes_on = conv_repair_at_signal(&task->repair, task->tid, &task->activity,
					     signal_number, &registers);
	if (is_wanted && goes_on && conv_is_64_bit(&registers))
		return take_sample(tracer, task, &registers, seen_ns);
	tracer->report->stops_in_32_bit_code += is_wanted && !conv_is_64_bit(&registers);
	resume(tracer, task, signal_number);
	return NULL;
}

static pid_t event_message(const struct conv_task *task)
{
	unsigned long message = 0;
	ptrace(PTRACE_GETEVENTMSG, task->tid, NULL, &message);
	return (pid_t)message;
}

static struct conv_error *at_birth(struct conv_tracer *tracer, struct conv_task *parent,
				   bool is_thread)
{
	pid_t child = event_message(parent);
	parent->process->has_forked |= !is_thread;
	/*
	 * Watching begins with the second thread, and again whenever a SIGCHLD is to be expected.
	 */
	if (is_thread ? parent->process->thread_count <= 2 : parent->process->thread_count > 1)
		conv_repair_watch(&parent->repair);
	/* Until its parent goes on, the child cannot be an orphan whose parent is unknown. */
	struct conv_error *error = conv_tasks_add(&tracer->tasks, child, true);
	resume(tracer, parent, 0);
	return error;
}

static void at_exec(struct conv_tracer *tracer, struct conv_task *task)
{
	/* If the exec has changed the thread's id, ptrace refuses it until the stop is consumed. */
	waitid(P_PID, (id_t)task->tid, &(siginfo_t){ 0 }, WSTOPPED | WNOHANG | __WALL);
	pid_t former_tid = event_message(task);
	task->repair = (struct conv_repair){ .is_ending = task->repair.is_ending };
	resume(tracer, task, 0);
	conv_tasks_exec(&tracer->tasks, task->tid, former_tid);
	tracer->awaits_exec = false;
}

/* A stop by job control has the signal that caused it; any other, SIGTRAP. */
static struct conv_error *at_trap(struct conv_tracer *tracer, struct conv_task *task,
				  int signal_number, bool is_wanted)
{
	bool is_job_control = signal_number != SIGTRAP;
	if (task->process->pid == tracer->target) {
		tracer->target_stops += is_job_control && !tracer->target_is_stopped;
		tracer->target_is_stopped = is_job_control;
	}
	if (!is_job_control)
		return at_signal(tracer, task, 0, is_wanted);
	/* Its call will fail as it would alone, or be repaired when it is continued. */
	task->repair.deadline_ns = 0;
	ptrace(PTRACE_LISTEN, task->tid, NULL, NULL);
	return NULL;
}

static struct conv_error *at_stop(struct conv_tracer *tracer, struct conv_task *task, int status)
{
	int signal_number = status & 0xff;
	bool is_wanted = task->is_wanted;
	bool follows_entry = task->repair.is_at_entry;
	task->is_interrupted = false;
	task->is_wanted = false;
	task->stops_at_entry = false;
	task->repair.is_at_entry = false;
	switch (status >> 8) {
	case PTRACE_EVENT_STOP:
		return at_trap(tracer, task, signal_number, is_wanted);
	case PTRACE_EVENT_FORK:
	case PTRACE_EVENT_VFORK:
	case PTRACE_EVENT_CLONE:
		return at_birth(tracer, task, status >> 8 == PTRACE_EVENT_CLONE);
	case PTRACE_EVENT_EXEC:
		at_exec(tracer, task);
		return NULL;
	default:
		break;
	}
	if (signal_number != CALL_STOP)
		return at_signal(tracer, task, signal_number, false);
	bool is_exposed = task->process->has_forked && task->process->thread_count > 1;
	if (conv_repair_at_call(&task->repair, task->tid, follows_entry, is_exposed))
		conv_tracer_interrupt(task, false);
	resume(tracer, task, 0);
	return NULL;
}

static void at_exit(struct conv_tracer *tracer, pid_t tid)
{
	waitpid(tid, NULL, __WALL | WNOHANG);
	conv_tasks_remove(&tracer->tasks, tid);
	if (tid == tracer->target) {
		tracer->target_has_ended = true;
		tracer->target_is_stopped = false;
	}
}

/* A child may stop before its parent has told of it. */
static struct conv_error *at_any_stop(struct conv_tracer *tracer, pid_t tid, int status)
{
	struct conv_error *error = conv_tasks_add(&tracer->tasks, tid, true);
	struct conv_task *task = conv_tasks_find(&tracer->tasks, tid);
	if (task)
		return at_stop(tracer, task, status);
	ptrace(PTRACE_DETACH, tid, NULL, status >> 8 == 0 ? (long)status : 0L);
	return error;
}

/* WNOWAIT leaves a stop's signal with its thread, which so gets it even if we are killed. */
struct conv_error *conv_tracer_serve(struct conv_tracer *tracer)
{
	for (tracer->served_in_a_row = 0; tracer->served_in_a_row < CONV_STOPS_IN_A_ROW;
	     tracer->served_in_a_row++) {
		uint64_t now_ns = conv_now_ns();
		siginfo_t info = { 0 };
		if (waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0 ||
		    info.si_pid == 0) {
			tracer->quiet_ns = now_ns;
			break;
		}
		if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)
			CONV_TRY(at_any_stop(tracer, info.si_pid, info.si_status));
		else
			at_exit(tracer, info.si_pid);
	}
	/* A stop tells of at most two new threads: its own and its child. */
	return conv_tasks_reserve(&tracer->tasks, (size_t)2 * CONV_STOPS_IN_A_ROW);
}

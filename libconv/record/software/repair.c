#include "record/software/repair.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "record/proc.h"

/* The kernel's own results, which it turns into a restart or into EINTR. */
enum {
	RESTART_FIRST = 512,
	RESTART_UNLESS_HANDLED = 514,
	RESTART_LAST = 516
};

enum {
	CALLS_WATCHED = 24,
	LARGE_TRANSFER = 64 << 10
};
/* Two stops add little to a call that sleeps this long. */
#define LONG_SLEEP_NS (CONV_MILLISECOND_NS / 2)

void conv_repair_watch(struct conv_repair *repair)
{
	repair->calls_to_watch = CALLS_WATCHED;
}

static int64_t result_of(const struct user_regs_struct *registers)
{
	return (int64_t)registers->rax;
}

static bool will_restart(const struct user_regs_struct *registers)
{
	return result_of(registers) <= -RESTART_FIRST && result_of(registers) >= -RESTART_LAST;
}

static void set_result(pid_t tid, struct user_regs_struct registers, int64_t result)
{
	registers.rax = (uint64_t)result;
	ptrace(PTRACE_SETREGS, tid, NULL, &registers);
}

/* Whether the signal would have disturbed the call without us too. */
static bool has_effect(pid_t tid, int signal_number)
{
	if (signal_number == 0)
		return false;
	struct conv_proc_status status;
	/* These two come from the call itself, and would come again. */
	if (signal_number == SIGPIPE || signal_number == SIGXFSZ || !conv_proc_status(tid, &status))
		return true;
	uint64_t bit = UINT64_C(1) << (signal_number - 1);
	bool is_ignored_by_default = signal_number == SIGCHLD || signal_number == SIGURG ||
				     signal_number == SIGWINCH || signal_number == SIGCONT;
	return (status.caught_signals & bit) ||
	       !(is_ignored_by_default || (status.ignored_signals & bit));
}

static void end_repair(struct conv_repair *repair)
{
	repair->state = CONV_REPAIR_NONE;
	repair->entered_ns = 0;
	repair->deadline_ns = 0;
}

/* The call starts over with its whole timeout, so we end it when the first would have run out. */
static bool restart(struct conv_repair *repair, pid_t tid, const struct conv_activity *activity,
		    const struct user_regs_struct *registers)
{
	uint64_t now_ns = conv_now_ns();
	uint64_t timeout_ns;
	int64_t result_on_timeout;
	if (repair->deadline_ns == 0 && repair->entered_ns == 0)
		repair->entered_ns = conv_activity_slept_by(activity, now_ns);
	if (conv_call_timeout(tid, registers, &timeout_ns, &result_on_timeout)) {
		if (repair->deadline_ns == 0)
			repair->deadline_ns = conv_saturating_add(repair->entered_ns, timeout_ns);
		if (repair->deadline_ns <= now_ns) {
			set_result(tid, *registers, result_on_timeout);
			end_repair(repair);
			return true;
		}
	}
	set_result(tid, *registers, -RESTART_UNLESS_HANDLED);
	repair->state = CONV_REPAIR_RESTARTING;
	conv_repair_watch(repair);
	return false;
}

/* The call has been set to go again, and has not yet. */
static bool stop_during_repair(struct conv_repair *repair, pid_t tid, int signal_number,
			       const struct user_regs_struct *registers)
{
	bool is_continuing = repair->state == CONV_REPAIR_CONTINUING;
	if (has_effect(tid, signal_number) || (repair->is_ending && is_continuing)) {
		if (is_continuing)
			set_result(tid, repair->original, result_of(&repair->original));
		else if (will_restart(registers))
			set_result(tid, *registers, -EINTR);
		end_repair(repair);
	}
	return false;
}

bool conv_repair_at_signal(struct conv_repair *repair, pid_t tid,
			   const struct conv_activity *activity, int signal_number,
			   const struct user_regs_struct *registers)
{
	bool is_in_call = (int64_t)registers->orig_rax >= 0;
	bool has_failed =
		is_in_call && result_of(registers) == -EINTR && conv_call_is_fragile(registers);
	if (has_failed && !has_effect(tid, signal_number))
		return restart(repair, tid, activity, registers);
	if (repair->state != CONV_REPAIR_NONE)
		return stop_during_repair(repair, tid, signal_number, registers);
	end_repair(repair);
	if (!is_in_call)
		return true;

	struct user_regs_struct next_piece = *registers;
	if (repair->is_ending || !conv_call_continue(tid, &next_piece) ||
	    has_effect(tid, signal_number))
		return !will_restart(registers);
	repair->original = *registers;
	repair->state = CONV_REPAIR_CONTINUING;
	set_result(tid, next_piece, -RESTART_UNLESS_HANDLED);
	return false;
}

/*
 * Shows the thread its own call, with all that has been moved.
 * Returns whether there may be more.
 */
static bool end_piece(struct conv_repair *repair, pid_t tid, const struct user_regs_struct *piece)
{
	int64_t moved = result_of(piece);
	struct user_regs_struct whole = repair->original;
	whole.rax += (uint64_t)CONV_MAX(moved, 0);
	set_result(tid, whole, result_of(&whole));
	end_repair(repair);
	return (moved > 0 || moved == -EINTR || will_restart(piece)) &&
	       conv_call_continue(tid, &whole);
}

/* Each call that is watched uses up a credit, and those that are worth watching earn more. */
static void update_watch(struct conv_repair *repair, const struct user_regs_struct *call,
			 uint64_t now_ns, bool is_exposed)
{
	repair->calls_to_watch -= repair->calls_to_watch > 0;
	if (repair->entered_ns == 0 || !conv_call_is_fragile(call))
		return;
	uint64_t earned = (now_ns - repair->entered_ns) / LONG_SLEEP_NS;
	if (is_exposed && (earned > 0 || result_of(call) >= LARGE_TRANSFER))
		earned = CALLS_WATCHED;
	repair->calls_to_watch =
		(unsigned int)CONV_MIN(repair->calls_to_watch + earned, (uint64_t)CALLS_WATCHED);
}

/* Only a stop for a signal can restart a call, so a disturbed one is interrupted to get there. */
bool conv_repair_at_call(struct conv_repair *repair, pid_t tid, bool follows_entry, bool is_exposed)
{
	struct user_regs_struct registers;
	if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0)
		return false;
	uint64_t now_ns = conv_now_ns();
	/* This marks an entry, but is also the result of a call that the kernel lacks. */
	if (result_of(&registers) == -ENOSYS && !follows_entry) {
		repair->entered_ns = now_ns;
		repair->is_at_entry = true;
		return false;
	}
	if (repair->state == CONV_REPAIR_CONTINUING)
		return end_piece(repair, tid, &registers);
	if (result_of(&registers) == -EINTR && conv_call_is_fragile(&registers)) {
		repair->state = CONV_REPAIR_NONE;
		return true;
	}

	update_watch(repair, &registers, now_ns, is_exposed);
	end_repair(repair);
	return conv_call_continue(tid, &registers);
}

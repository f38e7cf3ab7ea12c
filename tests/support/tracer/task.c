#include "task.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "fail.h"
#include "mappings.h"
#include "tracee.h"

enum {
	BREAKPOINT_OPCODE = 0xcc
};

static struct user_regs_struct read_registers(const struct task *task)
{
	struct user_regs_struct registers = { 0 };

	tracee_request(task->id.tid, PTRACE_GETREGS, 0, (uintptr_t)&registers);
	return registers;
}

void task_resume(const struct task *task, int signal)
{
	int request = task->state == TASK_STEPPING ? PTRACE_SINGLESTEP : PTRACE_CONT;

	tracee_request(task->id.tid, request, 0, signal);
}

static void step_from(struct task *task, uint64_t runtime_addr)
{
	task->state = TASK_STEPPING;
	task->current = instruction_read(task->id.tid, runtime_addr);
	task_resume(task, 0);
}

void task_start(struct task *task)
{
	step_from(task, read_registers(task).rip);
}

static void record_mappings_within(const struct task *task, struct recording *recording,
				   uint64_t start, uint64_t length)
{
	FILE *maps = tracee_open(task->id.tid, "maps");
	struct mapping mapping;

	while (mapping_read(maps, &mapping)) {
		if (mapping.start < start + length && start < mapping.end)
			record_mapping(recording, task->id, &mapping);
	}
	fclose(maps);
}

void task_handle_exec(struct task *task, struct recording *recording)
{
	pid_t tid = task->id.tid;
	char name[TRACEE_NAME_SIZE];

	tracee_name(tid, name);
	record_exec(recording, task->id, name);

	task->state = TASK_LOADING;
	task->branches.count = 0;
	task->entry_point = tracee_entry_point(tid);
	if (tracee_read(tid, task->entry_point, &task->word_under_breakpoint, 1) != 1)
		fail("read the entry point of", name);
	tracee_request(tid, PTRACE_POKETEXT, task->entry_point,
		       (task->word_under_breakpoint & ~UINT64_C(0xff)) | BREAKPOINT_OPCODE);
	task_resume(task, 0);
}

static void finish_loading(struct task *task, struct recording *recording)
{
	struct user_regs_struct registers = read_registers(task);

	registers.rip = task->entry_point;
	tracee_request(task->id.tid, PTRACE_SETREGS, 0, (uintptr_t)&registers);
	tracee_request(task->id.tid, PTRACE_POKETEXT, task->entry_point,
		       task->word_under_breakpoint);
	record_mappings_within(task, recording, 0, UINT64_MAX);
	step_from(task, task->entry_point);
}

/* Like the kernel, this reports new code and is silent about code that goes away. */
static void note_system_call(const struct task *task, struct recording *recording,
			     const struct user_regs_struct *registers)
{
	if (!(registers->rdx & PROT_EXEC) || (int64_t)registers->rax < 0)
		return;
	if (registers->orig_rax == SYS_mmap)
		record_mappings_within(task, recording, registers->rax, registers->rsi);
	else if (registers->orig_rax == SYS_mprotect)
		record_mappings_within(task, recording, registers->rdi, registers->rsi);
}

static void note_branch(struct task *task, struct recording *recording,
			const struct user_regs_struct *registers)
{
	const struct options *options = recording->options;
	struct branch branch = { task->current.runtime_addr, registers->rip };

	branch_stack_push(&task->branches, branch, options->depth);
	if (++task->branches_since_sample < options->period)
		return;
	task->branches_since_sample = 0;

	struct call_chain chain;
	if (options->call_chains)
		tracee_call_chain(task->id.tid, registers, &chain);
	record_sample(recording, task->id, &task->branches, options->call_chains ? &chain : NULL);
}

static void finish_step(struct task *task, struct recording *recording)
{
	struct user_regs_struct registers = read_registers(task);

	/* Another thread has ended the process, and the registers are gone. */
	if (registers.rip == 0)
		return;
	if (task->current.kind == INSTRUCTION_SYSTEM_CALL)
		note_system_call(task, recording, &registers);
	else if (instruction_branched(&task->current, registers.rip))
		note_branch(task, recording, &registers);
	step_from(task, registers.rip);
}

void task_handle_signal(struct task *task, struct recording *recording, int signal)
{
	if (signal != SIGTRAP) {
		/* A handler may run next, and no branch would explain the way there. */
		task->current.kind = INSTRUCTION_OTHER;
		task->branches.count = 0;
		task_resume(task, signal);
	} else if (task->state == TASK_LOADING) {
		finish_loading(task, recording);
	} else {
		finish_step(task, recording);
	}
}

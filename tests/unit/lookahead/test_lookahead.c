/* The processor is the judge: a thread is single-stepped to see where it really goes. */
#include "lookahead/lookahead.h"
#include "support/unit.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PATH_MAX_LENGTH = 500
};

struct fixture {
	struct conv_lookahead *lookahead;
	pid_t child;
};

static int set_up(void **state)
{
	*state = calloc(1, sizeof(struct fixture));
	return *state ? 0 : -1;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	if (fixture->child > 0) {
		kill(fixture->child, SIGKILL);
		waitpid(fixture->child, NULL, 0);
	}
	conv_lookahead_destroy(fixture->lookahead);
	free(fixture);
	return 0;
}

static struct user_regs_struct registers_of(pid_t child)
{
	struct user_regs_struct registers = { 0 };
	assert_int_equal(ptrace(PTRACE_GETREGS, child, NULL, &registers), 0);
	return registers;
}

static void wait_for_stop(pid_t child)
{
	int status;
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSTOPPED(status));
}

/* Leaves a child stopped just before it calls `work`, which it has run once to bind symbols. */
static void start(struct fixture *fixture, void (*work)(void))
{
	fixture->child = fork();
	if (fixture->child == 0) {
		work();
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		kill(getpid(), SIGSTOP);
		for (;;)
			work();
	}
	wait_for_stop(fixture->child);
	/* cmocka sets its own fault handlers when a test begins. */
	assert_succeeds(conv_lookahead_create(&fixture->lookahead));
}

/* A repeated string instruction takes many steps. */
static uint64_t really_step(pid_t child)
{
	uint64_t before = registers_of(child).rip;
	uint64_t after = before;
	while (after == before) {
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
		wait_for_stop(child);
		after = registers_of(child).rip;
	}
	return after;
}

/* Fills `path` with the addresses that come next, and returns their number. */
static size_t look_ahead(struct fixture *fixture, uint64_t *path)
{
	struct user_regs_struct registers = registers_of(fixture->child);
	conv_lookahead_begin(fixture->lookahead, fixture->child, &registers);
	size_t length = 0;
	while (length < PATH_MAX_LENGTH &&
	       conv_lookahead_step(fixture->lookahead) != CONV_STEP_BLOCKED)
		path[length++] = conv_lookahead_position(fixture->lookahead);
	return length;
}

static void assert_foresees(struct fixture *fixture, void (*work)(void))
{
	enum {
		PATHS = 20
	};
	start(fixture, work);
	size_t foreseen = 0;
	for (int i = 0; i < PATHS; i++) {
		uint64_t path[PATH_MAX_LENGTH];
		size_t length = look_ahead(fixture, path);
		for (size_t step = 0; step < length; step++)
			assert_int_equal(really_step(fixture->child), path[step]);
		foreseen += length;
		really_step(fixture->child);
	}
	assert_true(foreseen > PATHS * PATH_MAX_LENGTH / 2);
}

static volatile uint64_t sink;
static _Thread_local uint64_t seed = 1;

static uint64_t next_random(void)
{
	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return seed >> 33;
}

static int compare_numbers(const void *left, const void *right)
{
	return CONV_COMPARE(*(const int16_t *)left, *(const int16_t *)right);
}

static void integer_work(void)
{
	static _Atomic uint64_t turns;
	int16_t numbers[12];
	for (size_t i = 0; i < CONV_ARRAY_COUNT(numbers); i++)
		numbers[i] = (int16_t)(next_random() / (atomic_fetch_add(&turns, 1) % 7 + 1));
	qsort(numbers, CONV_ARRAY_COUNT(numbers), sizeof(*numbers), compare_numbers);
	for (int bits = __builtin_popcount((uint16_t)numbers[3]); bits > 0; bits--)
		sink += 1;
}

/* libc's string functions use the widest vectors that the processor has. */
static void text_work(void)
{
	char text[256];
	char copy[256];
	size_t size = next_random() % 200;
	memset(text, 'a', size);
	snprintf(text + size, sizeof(text) - size, "%g", (double)next_random() / 7);
	char *target = copy;
	const char *source = text;
	size = strlen(text) % 8 + 1;
	memset(copy, 0, sizeof(copy));
	__asm__ volatile("rep movsb" : "+D"(target), "+S"(source), "+c"(size) : : "memory");
	if (strchr(text, '7') && strcmp(copy, text) < 0)
		sink += 1;
}

static void floating_work(void)
{
	double position = (double)(next_random() % 1000) / 1000;
	long double extended = position;
	for (int i = 0; i < 10; i++) {
		position = 3.9 * position * (1 - position);
		extended = extended * extended + (float)position;
		if (position < 0.5)
			sink += 1;
		if (extended > 1.5L)
			extended /= 3 + (long double)(sink & 1);
	}
}

/* The same address holds a different jump each time. */
static void rewriting_work(void)
{
	static uint8_t *code;
	const int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
	if (!code)
		/* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec) */
		code = mmap(NULL, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	enum {
		JUMP = 0xeb,
		RETURN = 0xc3
	};
	memset(code, RETURN, 16);
	code[0] = JUMP;
	code[1] = (uint8_t)(next_random() % 8);
	__asm__ volatile("sub $128, %%rsp; call *%0; add $128, %%rsp"
			 :
			 : "r"(code)
			 : "memory", "cc");
}

static void foresees_integer_code(void **state)
{
	assert_foresees(*state, integer_work);
}

static void foresees_vector_and_string_code(void **state)
{
	assert_foresees(*state, text_work);
}

static void foresees_floating_point(void **state)
{
	assert_foresees(*state, floating_work);
}

static void foresees_code_that_is_rewritten(void **state)
{
	assert_foresees(*state, rewriting_work);
}

/* The first call does nothing, as it runs for real. */
static void dividing_by_zero(void)
{
	static volatile bool has_run;
	if (has_run)
		__asm__ volatile("xor %%ecx, %%ecx; div %%ecx" : : : "rax", "rcx", "rdx", "cc");
	has_run = true;
}

static void a_fault_only_blocks_and_the_thread_is_unchanged(void **state)
{
	struct fixture *fixture = *state;
	start(fixture, dividing_by_zero);
	struct user_regs_struct before = registers_of(fixture->child);
	uint64_t path[PATH_MAX_LENGTH];
	size_t length = look_ahead(fixture, path);
	assert_in_range(length, 1, PATH_MAX_LENGTH - 1);

	enum {
		DIVIDE_BY_ECX = 0xf1f7
	};
	uint64_t position = conv_lookahead_position(fixture->lookahead);
	assert_int_equal(ptrace(PTRACE_PEEKTEXT, fixture->child, position, NULL) & 0xffff,
			 DIVIDE_BY_ECX);
	struct user_regs_struct after = registers_of(fixture->child);
	assert_memory_equal(&before, &after, sizeof(before));
	assert_int_equal(look_ahead(fixture, path), length);
}

#define WITH_CHILD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_CHILD(foresees_integer_code),
		WITH_CHILD(foresees_vector_and_string_code),
		WITH_CHILD(foresees_floating_point),
		WITH_CHILD(foresees_code_that_is_rewritten),
		WITH_CHILD(a_fault_only_blocks_and_the_thread_is_unchanged),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

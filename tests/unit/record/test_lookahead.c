/* The processor is the judge: a thread is single-stepped to see where it really goes. */
#include "record/lookahead/lookahead.h"
#include "support/unit.h"

#include <elf.h>
#include <fenv.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

enum {
	PAGE = 4096,
	BURST = 500,
	BRANCHES_MAX = 8,
	RAX = 0,
};

/* No process has memory here, so the test serves the vector registers from it. */
static const uint64_t vector_state_addr = UINT64_C(1) << 60;

struct fixture {
	struct conv_lookahead *lookahead;
	struct conv_thread_memory memory;
	pid_t child;
	uint64_t code_version;
	bool has_read_forbidden_page;
	uint8_t vector_state[4 * PAGE];
};

/* Three pages, of which only the middle one may be touched. */
static uint8_t *fenced;
static uint8_t *generated_code;

static bool read_child(void *context, uint64_t runtime_addr, void *bytes, size_t size)
{
	struct fixture *fixture = context;
	assert_true(runtime_addr % PAGE + size <= PAGE);
	if (runtime_addr - vector_state_addr < PAGE) {
		memcpy(bytes, fixture->vector_state + (runtime_addr - vector_state_addr), size);
		return true;
	}
	if (runtime_addr / PAGE == (uintptr_t)fenced / PAGE + 2)
		fixture->has_read_forbidden_page = true;
	struct iovec here = { bytes, size };
	struct iovec there = { (void *)runtime_addr, size };
	return process_vm_readv(fixture->child, &here, 1, &there, 1, 0) == (ssize_t)size;
}

static uint64_t code_version(void *context, uint64_t runtime_addr)
{
	const struct fixture *fixture = context;
	return runtime_addr - (uintptr_t)generated_code < PAGE ? fixture->code_version
							       : runtime_addr / PAGE;
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = calloc(1, sizeof(struct fixture));
	if (!fixture)
		return -1;
	fixture->memory = (struct conv_thread_memory){ read_child, code_version, fixture };
	return 0;
}

static void end_child(struct fixture *fixture)
{
	if (fixture->child > 0) {
		kill(fixture->child, SIGKILL);
		waitpid(fixture->child, NULL, 0);
	}
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	end_child(fixture);
	conv_lookahead_destroy(fixture->lookahead);
	free(fixture);
	return 0;
}

static struct conv_thread_state state_of(pid_t child)
{
	struct user_regs_struct r = { 0 };
	assert_int_equal(ptrace(PTRACE_GETREGS, child, NULL, &r), 0);
	return (struct conv_thread_state){
		{ r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi, r.r8, r.r9, r.r10, r.r11,
		  r.r12, r.r13, r.r14, r.r15 },
		r.rip,
		r.eflags,
		r.fs_base,
		r.gs_base,
		vector_state_addr,
	};
}

static void wait_for_trap(pid_t child)
{
	int status;
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSTOPPED(status));
	assert_int_equal(WSTOPSIG(status), SIGTRAP);
}

/* Leaves a child stopped just before it calls `work` again and again. */
static void start(struct fixture *fixture, void (*work)(void))
{
	end_child(fixture);
	fixture->child = fork();
	if (fixture->child == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		__asm__ volatile("int3");
		for (;;)
			work();
	}
	wait_for_trap(fixture->child);
	/* cmocka sets its own fault handlers when a test begins. */
	if (!fixture->lookahead)
		assert_succeeds(conv_lookahead_create(&fixture->lookahead));
}

static void begin(struct fixture *fixture)
{
	struct iovec vectors = { fixture->vector_state, sizeof(fixture->vector_state) };
	assert_int_equal(ptrace(PTRACE_GETREGSET, fixture->child, (long)NT_X86_XSTATE, &vectors),
			 0);
	struct conv_thread_state state = state_of(fixture->child);
	conv_lookahead_begin(fixture->lookahead, &state, &fixture->memory);
}

/* A repeated string instruction takes many steps. */
static struct conv_thread_state really_step(pid_t child, uint64_t position)
{
	struct conv_thread_state state;
	do {
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
		wait_for_trap(child);
		state = state_of(child);
	} while (state.position == position);
	return state;
}

/* Compares the branches, the count of instructions, and the registers after them. */
static uint64_t assert_foresees_run(struct fixture *fixture)
{
	struct conv_branch branches[BRANCHES_MAX];
	struct conv_lookahead_run run =
		conv_lookahead_run(fixture->lookahead, BURST, branches, BRANCHES_MAX);
	assert_int_equal(run.end, run.branch_count == BRANCHES_MAX ? CONV_RUN_OUT_OF_ROOM
								   : CONV_RUN_OUT_OF_INSNS);
	struct conv_thread_state state = state_of(fixture->child);
	size_t seen = 0;
	for (uint64_t i = 0; i < run.insn_count; i++) {
		uint64_t from = state.position;
		state = really_step(fixture->child, from);
		if (seen < run.branch_count && branches[seen].from == from &&
		    branches[seen].to == state.position)
			seen++;
		else
			assert_in_range(state.position - from, 1, 15);
	}
	assert_int_equal(seen, run.branch_count);
	assert_int_equal(conv_lookahead_position(fixture->lookahead), state.position);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(state.registers); i++)
		assert_int_equal(conv_lookahead_register(fixture->lookahead, i),
				 state.registers[i]);
	return run.insn_count;
}

static void assert_foresees(struct fixture *fixture, void (*work)(void), int bursts)
{
	start(fixture, work);
	for (int i = 0; i < bursts; i++) {
		begin(fixture);
		for (uint64_t count = 0; count < BURST;)
			count += assert_foresees_run(fixture);
	}
	assert_false(fixture->has_read_forbidden_page);
}

static struct conv_lookahead_run run_on(struct fixture *fixture)
{
	static struct conv_branch branches[10 * BURST];
	return conv_lookahead_run(fixture->lookahead, CONV_ARRAY_COUNT(branches), branches,
				  CONV_ARRAY_COUNT(branches));
}

static volatile uint64_t sink;
static _Thread_local uint64_t seed = 1;

static uint64_t next_random(void)
{
	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return seed ^ seed >> 33;
}

/* Makes the registers of all that follows depend on the value. */
static void absorb(uint64_t value)
{
	seed += value;
}

static void absorb_bytes(const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
		uint64_t word;
		memcpy(&word, (const uint8_t *)bytes + i, sizeof(word));
		seed = seed * 3 + word;
	}
}

/* Runs assembly on random values in RAX, RCX, RDX and the 64 bytes about RSI. It may use RDI. */
#define TRY(text)                                                                         \
	do {                                                                              \
		uint64_t a = next_random(), c = next_random(), d = next_random();         \
		uint64_t *middle = &cells[4];                                             \
		__asm__ volatile("lea -128(%%rsp), %%rsp;" text "; lea 128(%%rsp), %%rsp" \
				 : "+a"(a), "+c"(c), "+d"(d), "+S"(middle)                \
				 :                                                        \
				 : "rdi", "memory", "cc");                                \
		absorb(a + 3 * c + 5 * d + cells[4] + (uint64_t)(middle - cells));        \
	} while (0)

static _Alignas(64) uint64_t cells[8] = { 1, 2, 3, 4, 5, 6, 7, 8 };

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
	absorb(__builtin_popcount((uint16_t)numbers[3]));
}

/* Each operation in each width and form, followed by a look at its flags. */
static void arithmetic_work(void)
{
	TRY(".irp op, add,or,adc,sbb,and,sub,xor,cmp,test,mov\n"
	    ".irp pair, \"b %%cl,%%dl\", \"w %%cx,%%dx\", \"l %%ecx,%%edx\", \"q %%rcx,%%rdx\","
	    "\"b %%ch,%%dh\", \"b (%%rsi),%%cl\", \"w %%dx,2(%%rsi)\", \"l $-3,(%%rsi)\","
	    "\"q 1(%%rsi),%%rcx\", \"w $999,%%ax\", \"b $200,%%al\", \"q $-70000,%%rdx\"\n"
	    "\\op\\pair; setl %%dil; lea (%%rdi,%%rax,4), %%rdi; cmovbe %%edx, %%eax\n"
	    "setp 5(%%rsi); lea (%%rdx,%%rdi), %%rdx; lea 7(%%rcx,%%rax), %%rcx\n"
	    ".endr; .endr");
	TRY(".irp op, inc,dec,neg,not,shl,shr,sar,rol\n"
	    ".irp place, \"b %%dl\", \"w (%%rsi)\", \"l %%eax\", \"q %%rdx\"\n"
	    "\\op\\place; seto %%cl; adc %%rcx, %%rax\n"
	    ".endr; .endr");
	TRY("shl %%cl, %%rax; sarl %%cl, (%%rsi); shr $9, %%edx; xor %%ecx, %%ecx; shr %%cl, %%rdx;"
	    "setz %%cl");
	TRY("movsbq (%%rsi), %%rax; movswl %%dx, %%edx; movzbl %%ch, %%ecx; movsbw %%dl, %%cx");
	TRY("movslq %%ecx, %%rcx; movzwl 3(%%rsi), %%edx; lea -9(%%eax,%%ecx,8), %%rax");
	absorb_bytes(cells, sizeof(cells));
}

static void unusual_work(void)
{
	TRY("movsbq %%cl, %%rcx; btc %%rcx, (%%rsi); adc %%rax, %%rdx; bts %%cx, 2(%%rsi);"
	    "btr %%ecx, 4(%%rsi); bt %%rcx, (%%rsi); adc %%rdx, %%rax");
	TRY("xchg %%rax, (%%rsi); lock xadd %%ecx, 8(%%rsi); lock cmpxchg %%rdx, (%%rsi)");
	TRY("push %%rbx; mov %%rcx, %%rbx; lock cmpxchg16b (%%rsi); lock cmpxchg16b (%%rsi);"
	    "pop %%rbx");
	TRY("xchg %%rsp, %%rax; xchg %%rax, %%rsp; imul $3, %%rsp, %%rcx; not %%rsp; not %%rsp;"
	    "bswap %%rsp; bswap %%rsp; xchg %%rsp, (%%rsi); xchg %%rsp, (%%rsi); push %%rsp;"
	    "pop %%rsp; pushq (%%rsi); popq 8(%%rsi); push $-5; pop %%rdx");
	/* Single-stepping shows in the trap flag. */
	TRY("cmp %%rcx, %%rdx; pushf; andw $0xfeff, (%%rsp); mov (%%rsp), %%ax; xorb $1, (%%rsp);"
	    "popf; adc %%rcx, %%rdx");
	TRY("enter $24, $0; enter $8, $2; lea (%%rsp), %%rax; leave; leave");
	TRY("and $3, %%ecx; jrcxz 2f; 1: add %%rcx, %%rax; loop 1b; 2: mov $5, %%ecx;"
	    "3: shr %%rdx; test $1, %%dl; loopne 3b");
	TRY("push %%rax; call 1f; jmp 2f; 1: ret $8; 2: mov %%fs:0, %%rcx; imul %%fs:0, %%rdx;"
	    "movabs %%fs:0, %%rax");
	TRY("push %%rbx; mov %%rsi, %%rbx; and $15, %%al; xlat; pop %%rbx; pause; mfence; lfence;"
	    "prefetcht0 0; endbr64; rdsspq %%rcx");
	TRY("push %%rbx; xor %%eax, %%eax; cpuid; pop %%rbx");
	TRY("xor %%ecx, %%ecx; xgetbv");
	absorb_bytes(cells, sizeof(cells));
}

static void string_work(void)
{
	TRY("lea 1(%%rsi), %%rdi; and $7, %%ecx; rep movsb");
	TRY("lea -24(%%rsi), %%rdi; and $3, %%ecx; rep movsl; mov $3, %%ecx; rep stosw");
	TRY("lea 9(%%rsi), %%rdi; and $3, %%ecx; std; rep movsq; stosb; lodsw; cld");
	TRY(".byte 0x40, 0x40; std; lodsb; .byte 0x40, 0x40; cld; lodsl");
	TRY("lea -8(%%rsi), %%rdi; mov $9, %%ecx; repe cmpsb; setl %%dl; mov 3(%%rdi), %%al;"
	    "mov $9, %%ecx; repne scasb; seta %%dh");
	absorb_bytes(cells, sizeof(cells));
}

/* libc's string functions use the widest vectors, and a first call goes through the resolver. */
static void text_work(void)
{
	char text[256];
	size_t size = next_random() % 200;
	memset(text, 'a', size);
	snprintf(text + size, sizeof(text) - size, "%g", (double)(next_random() >> 33) / 7);
	absorb(strlen(text) + strspn(text, "a1") + !strchr(text, '7'));
}

static void floating_work(void)
{
	fesetround(next_random() & 1 ? FE_UPWARD : FE_DOWNWARD);
	TRY("movl $0x40200000, (%%rsi); cvtss2si (%%rsi), %%eax"); /* 2.5 */
	fenv_t environment;
	fegetenv(&environment);
	double position = (double)(next_random() % 1000) / 1000;
	long double extended = position;
	for (int i = 0; i < 10; i++) {
		position = 3.9 * position * (1 - position);
		extended = extended * extended + (float)position;
		if (extended > 1.5L)
			extended /= 3 + (long double)(sink & 1);
	}
	position += (double)extended;
	absorb_bytes(&position, sizeof(position));
}

/* The saved state ends just before a page that cannot be read. */
static void state_work(void)
{
	uint8_t *area = fenced + (size_t)2 * PAGE - 576;
	uint64_t value = next_random();
	__asm__ volatile("movq %0, %%xmm3; fxsave (%1); pxor %%xmm3, %%xmm3; fxrstor (%1);"
			 "xsave (%1); pxor %%xmm3, %%xmm3; xrstor (%1); movq %%xmm3, %0"
			 : "+r"(value)
			 : "r"(area), "a"(3), "d"(0)
			 : "xmm3", "memory");
	absorb(value);
}

__attribute__((target("avx2,bmi2"))) static void avx2_work(void)
{
	int *edge = (int *)(fenced + (size_t)2 * PAGE) - 4;
	__m256i values = _mm256_mullo_epi32(_mm256_set1_epi64x((long long)next_random()),
					    _mm256_setr_epi32(1, 3, 5, 7, 11, 13, 17, 19));
	__m256i low_half = _mm256_zextsi128_si256(_mm256_castsi256_si128(values));
	_mm256_maskstore_epi32(edge, low_half, values);
	__m256i sum = _mm256_maskload_epi32(edge, low_half);
	__m256i indexes = _mm256_srai_epi32(values, 29);
	sum = _mm256_mask_i32gather_epi32(sum, edge, indexes, values, 4);
	sum += _mm256_i32gather_epi64((const long long *)&cells[4], _mm256_castsi256_si128(indexes),
				      8);
	absorb_bytes(&sum, sizeof(sum));
	TRY("pdep %%rcx, %%rsp, %%rax; shlx %%rsp, %%rdx, %%rdx; mulx (%%rsi), %%rcx, %%rdx");
}

__attribute__((target("avx512f,avx512bw"))) static void avx512_work(void)
{
	uint8_t *edge = fenced + (size_t)2 * PAGE - 16;
	__m512i values = _mm512_mullo_epi32(_mm512_set1_epi64((long long)next_random()),
					    _mm512_load_si512(cells));
	_mm512_mask_storeu_epi8(edge, next_random() & 0xffff, values);
	__m512i sum = _mm512_maskz_loadu_epi8(next_random() & 0xffff, edge);
	sum += _mm512_maskz_loadu_epi8(next_random() << 32, fenced + PAGE - 32);
	__m512i indexes = _mm512_srai_epi32(values, 29);
	_mm512_mask_i32scatter_epi32(edge, (__mmask16)next_random(), indexes, values, 4);
	sum = _mm512_mask_i32gather_epi32(sum, (__mmask16)next_random(), indexes, edge, 4);
	sum += _mm512_i64gather_epi64(_mm512_srai_epi64(values, 62), edge, 8);
	absorb_bytes(&sum, sizeof(sum));
}

static void call_generated_code(void)
{
	__asm__ volatile("sub $128, %%rsp; call *%0; add $128, %%rsp"
			 :
			 : "r"(generated_code)
			 : "memory", "cc");
}

static void generate_jump(uint8_t distance)
{
	enum {
		JUMP = 0xeb,
		RETURN = 0xc3
	};
	memset(generated_code, RETURN, 16);
	generated_code[0] = JUMP;
	generated_code[1] = distance;
}

/* The same address holds a different jump each time. */
static void rewriting_work(void)
{
	generate_jump(next_random() % 8);
	call_generated_code();
}

static void foresees_integer_code(void **state)
{
	assert_foresees(*state, integer_work, 10);
	assert_foresees(*state, arithmetic_work, 16);
}

static void foresees_unusual_instructions(void **state)
{
	assert_foresees(*state, unusual_work, 8);
	assert_foresees(*state, string_work, 8);
	assert_foresees(*state, state_work, 2);
}

static void foresees_vector_code(void **state)
{
	assert_foresees(*state, text_work, 16);
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
		assert_foresees(*state, avx2_work, 6);
	if (__builtin_cpu_supports("avx512bw"))
		assert_foresees(*state, avx512_work, 6);
}

static void foresees_floating_point_and_keeps_our_rounding(void **state)
{
	assert_foresees(*state, floating_work, 10);
	assert_int_equal(fegetround(), FE_TONEAREST);
	assert_int_equal(_MM_GET_ROUNDING_MODE(), _MM_ROUND_NEAREST);
}

static void foresees_code_that_is_rewritten(void **state)
{
	assert_foresees(*state, rewriting_work, 6);
}

static void tells_versions_of_code_apart(void **state)
{
	struct fixture *fixture = *state;
	for (uint8_t turn = 0; turn < 6; turn++) {
		fixture->code_version = 2 + turn % 2;
		generate_jump(turn % 2);
		assert_foresees(fixture, call_generated_code, 1);
	}
}

/* More code than is kept: a block for each pair of bytes, which is a jump to the next. */
static bool read_jumps(void *context, uint64_t runtime_addr, void *bytes, size_t size)
{
	(void)context;
	for (size_t i = 0; i < size; i++)
		((uint8_t *)bytes)[i] = (runtime_addr + i) % 2 ? 0 : 0xeb;
	return true;
}

static void goes_on_when_its_room_for_code_is_full(void **state)
{
	struct fixture *fixture = *state;
	assert_succeeds(conv_lookahead_create(&fixture->lookahead));
	fixture->memory.read = read_jumps;
	for (int pass = 0; pass < 2; pass++) {
		struct conv_thread_state thread = { .position = PAGE };
		conv_lookahead_begin(fixture->lookahead, &thread, &fixture->memory);
		while (thread.position < 2 << 20) {
			thread.position += 2 * run_on(fixture).branch_count;
			assert_int_equal(conv_lookahead_position(fixture->lookahead),
					 thread.position);
			assert_true(thread.position > PAGE);
		}
	}
}

/* Ends at a system call, with a result in RAX that the test knows. */
static uint64_t result_of(struct fixture *fixture, void (*work)(void))
{
	start(fixture, work);
	begin(fixture);
	assert_int_equal(run_on(fixture).end, CONV_RUN_AT_SYSCALL);
	return conv_lookahead_register(fixture->lookahead, RAX);
}

static void reading_the_clock(void)
{
	__asm__ volatile("rdtscp; lsl %%ecx, %%ecx; rdtsc; shl $32, %%rdx; or %%rdx, %%rax;"
			 "syscall; inc %%rax; syscall"
			 :
			 :
			 : "rax", "rcx", "rdx", "r11", "cc");
}

static void answers_clocks_and_passes_system_calls(void **state)
{
	struct fixture *fixture = *state;
	uint64_t before = __rdtsc();
	uint64_t time = result_of(fixture, reading_the_clock);
	assert_in_range(time, before, __rdtsc());
	conv_lookahead_skip_syscall(fixture->lookahead, 41);
	assert_int_equal(run_on(fixture).end, CONV_RUN_AT_SYSCALL);
	assert_int_equal(conv_lookahead_register(fixture->lookahead, RAX), 42);
}

static uint8_t long_strings[2][50001];

static void copying_long_strings(void)
{
	__asm__ volatile("mov %0, %%rdi; mov $12500, %%ecx; mov $0x04030201, %%eax; rep stosl;"
			 "mov %0, %%rsi; mov %1, %%rdi; mov $50000, %%ecx; rep movsb;"
			 "mov -5(%%rdi), %%eax; syscall"
			 :
			 : "r"(long_strings[0] + 1), "r"(long_strings[1])
			 : "rax", "rcx", "rsi", "rdi", "r11", "memory");
}

static void copies_long_strings_and_leaves_the_thread_alone(void **state)
{
	struct fixture *fixture = *state;
	assert_int_equal(result_of(fixture, copying_long_strings), 0x03020104);
	assert_int_equal(ptrace(PTRACE_PEEKDATA, fixture->child, long_strings[1], NULL), 0);
}

/* Each blocks at the instruction that follows its label. */
#define BLOCKER(name, before, text)                                                 \
	extern const char name##_at[] __attribute__((visibility("hidden")));        \
	__attribute__((noinline)) static void name(void)                            \
	{                                                                           \
		__asm__ volatile("xor %%ecx, %%ecx;" before "; " #name "_at: " text \
				 :                                                  \
				 :                                                  \
				 : "rax", "rcx", "rdx", "rdi", "memory", "cc");     \
	}
BLOCKER(dividing_by_zero, "", "div %%ecx")
BLOCKER(reading_nothing, "", "mov (%%rcx), %%eax")
BLOCKER(misaligning, "lea 1(%%rsp), %%rax", "movaps (%%rax), %%xmm0")
BLOCKER(spinning, "", "pause; jmp spinning_at")
BLOCKER(filling_for_ever, "dec %%rcx; mov %%rsp, %%rdi", "rep stosb")
BLOCKER(setting_a_segment, "", "mov %%cx, %%fs")
BLOCKER(setting_a_base, "", "wrfsbase %%rcx")
BLOCKER(setting_keys, "", "wrpkru")
BLOCKER(interrupting, "", "int $0x80")

static void blocks_where_it_cannot_know(void **state)
{
	struct fixture *fixture = *state;
#define ROW(name)               \
	{                       \
		name, name##_at \
	}
	const struct {
		void (*work)(void);
		const char *position;
	} rows[] = {
		ROW(dividing_by_zero), ROW(reading_nothing),  ROW(misaligning),
		ROW(spinning),	       ROW(filling_for_ever), ROW(setting_a_segment),
		ROW(setting_a_base),   ROW(setting_keys),     ROW(interrupting),
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(rows); i++) {
		start(fixture, rows[i].work);
		begin(fixture);
		struct conv_lookahead_run run = run_on(fixture);
		assert_int_equal(run.end, CONV_RUN_BLOCKED);
		assert_in_range(run.insn_count, 1, 200);
		assert_ptr_equal(conv_lookahead_position(fixture->lookahead), rows[i].position);
	}
}

static int map_pages(void **state)
{
	(void)state;
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	/* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec) */
	generated_code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, flags, -1, 0);
	fenced = mmap(NULL, (size_t)3 * PAGE, PROT_NONE, flags, -1, 0);
	return mprotect(fenced + PAGE, PAGE, PROT_READ | PROT_WRITE);
}

#define WITH_CHILD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_CHILD(foresees_integer_code),
		WITH_CHILD(foresees_unusual_instructions),
		WITH_CHILD(foresees_vector_code),
		WITH_CHILD(foresees_floating_point_and_keeps_our_rounding),
		WITH_CHILD(foresees_code_that_is_rewritten),
		WITH_CHILD(tells_versions_of_code_apart),
		WITH_CHILD(goes_on_when_its_room_for_code_is_full),
		WITH_CHILD(answers_clocks_and_passes_system_calls),
		WITH_CHILD(copies_long_strings_and_leaves_the_thread_alone),
		WITH_CHILD(blocks_where_it_cannot_know),
	};
	return cmocka_run_group_tests(tests, map_pages, NULL);
}

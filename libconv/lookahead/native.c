#include "lookahead/native.h"

#include <cpuid.h>
#include <stddef.h>
#include <sys/mman.h>

/* The area holds the slots, then pages of data: writing near running code is very slow. */
enum {
	SLOT_SIZE = 32,
	CODE_SIZE = CONV_NATIVE_SLOTS * SLOT_SIZE,
	WAY_BACK_OFFSET = CODE_SIZE + 4096,
	OPERAND_OFFSET = WAY_BACK_OFFSET + 4096,
	STACK_OFFSET = OPERAND_OFFSET + 4096,
	STACK_SIZE = 128 << 10,
	AREA_SIZE = STACK_OFFSET + STACK_SIZE,
};

/* Bits of XSAVE's mask. */
enum {
	STATE_X87 = 1,
	STATE_SSE = 2,
	STATE_AVX = 4,
	STATE_AVX512 = 0xe0
};

/* Carry, parity, adjust, zero, sign, direction and overflow: none that traps. */
enum {
	SAFE_FLAGS = 0xcd5
};

static const int fault_signals[CONV_FAULT_KINDS] = { SIGFPE, SIGILL, SIGSEGV, SIGBUS };

/*
 * The library's one mutable global. While the other thread's values fill every register, only an
 * address relative to the code can reach it; a signal handler has no other way either.
 */
__attribute__((visibility("hidden"))) struct {
	struct conv_cpu cpu;
	uint64_t own_stack;
	const uint8_t *slot;
	uint32_t components;
	const struct conv_native *native;
} conv_native_state;

_Static_assert(offsetof(struct conv_cpu, flags) == 128, "as in the assembly");
_Static_assert(offsetof(struct conv_cpu, vector_state) == 192, "as in the assembly");
_Static_assert(sizeof(struct conv_cpu) == 4288, "as in the assembly");

/* Loads the copy, runs the slot, and saves the copy. A fault resumes at conv_native_faulted. */
__attribute__((visibility("hidden"))) bool conv_native_enter(void);
__attribute__((visibility("hidden"))) void conv_native_leave(void);
__attribute__((visibility("hidden"))) void conv_native_faulted(void);

__asm__(".pushsection .text\n"
	".set .Lflags, conv_native_state + 128\n"
	".set .Lvectors, conv_native_state + 192\n"
	".set .Lown_stack, conv_native_state + 4288\n"
	".set .Lslot, conv_native_state + 4296\n"
	".set .Lcomponents, conv_native_state + 4304\n"
	".macro move_vectors instruction\n"
	"	mov .Lcomponents(%rip), %eax\n"
	"	xor %edx, %edx\n"
	"	test %eax, %eax\n"
	"	jz 1f\n"
	"	\\instruction .Lvectors(%rip)\n"
	"1:\n"
	".endm\n"
	".macro move_registers loading\n"
	"	.set .Lplace, 0\n"
	"	.irp name, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15\n"
	"	.if \\loading\n"
	"	mov conv_native_state + .Lplace(%rip), %\\name\n"
	"	.else\n"
	"	mov %\\name, conv_native_state + .Lplace(%rip)\n"
	"	.endif\n"
	"	.set .Lplace, .Lplace + 8\n"
	"	.endr\n"
	".endm\n"
	".globl conv_native_enter, conv_native_leave, conv_native_faulted\n"
	".hidden conv_native_enter, conv_native_leave, conv_native_faulted\n"
	"conv_native_enter:\n"
	"	.irp name, rbx,rbp,r12,r13,r14,r15\n"
	"	push %\\name\n"
	"	.endr\n"
	"	mov %rsp, .Lown_stack(%rip)\n"
	"	move_vectors xrstor64\n"
	"	pushq .Lflags(%rip)\n"
	"	popfq\n"
	"	move_registers 1\n"
	"	jmp *.Lslot(%rip)\n"
	"conv_native_leave:\n"
	"	move_registers 0\n"
	"	mov .Lown_stack(%rip), %rsp\n"
	"	pushfq\n"
	"	popq .Lflags(%rip)\n"
	"	move_vectors xsave64\n"
	"	mov $1, %eax\n"
	"	jmp .Lreturn\n"
	"conv_native_faulted:\n"
	"	mov .Lown_stack(%rip), %rsp\n"
	"	xor %eax, %eax\n"
	".Lreturn:\n"
	"	cld\n"
	"	.irp name, r15,r14,r13,r12,rbp,rbx\n"
	"	pop %\\name\n"
	"	.endr\n"
	"	ret\n"
	".popsection\n");

static void catch_fault(int signal_number, siginfo_t *info, void *context)
{
	(void)info;
	const struct conv_native *native = conv_native_state.native;
	greg_t *position = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
	if ((uintptr_t)*position - (uintptr_t)native->area < CODE_SIZE) {
		*position = (greg_t)conv_native_faulted;
		return;
	}
	/* The fault is our own, and happens again under the earlier handler. */
	for (size_t i = 0; i < CONV_FAULT_KINDS; i++) {
		if (fault_signals[i] == signal_number)
			sigaction(signal_number, &native->earlier_actions[i], NULL);
	}
}

/* The handler needs a stack of its own, since the stack pointer is the other thread's. */
static void install_handlers(struct conv_native *native)
{
	stack_t stack = { .ss_sp = native->area + STACK_OFFSET, .ss_size = STACK_SIZE };
	sigaltstack(&stack, &native->earlier_stack);
	struct sigaction action = { .sa_sigaction = catch_fault,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK };
	sigset_t faults;
	sigemptyset(&faults);
	for (size_t i = 0; i < CONV_FAULT_KINDS; i++) {
		sigaction(fault_signals[i], &action, &native->earlier_actions[i]);
		sigaddset(&faults, fault_signals[i]);
	}
	pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

static uint32_t usable_components(void)
{
	unsigned int eax;
	unsigned int ebx;
	unsigned int ecx;
	unsigned int edx;
	if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE))
		return 0;
	__asm__("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
	return eax & (STATE_X87 | STATE_SSE | STATE_AVX | STATE_AVX512);
}

struct conv_error *conv_native_init(struct conv_native *native)
{
	void *area = mmap(NULL, AREA_SIZE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (area == MAP_FAILED)
		return conv_error_no_memory();
	/* Slots are refilled during stops, so they stay writable. */
	/* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec) */
	if (mprotect(area, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
		munmap(area, AREA_SIZE);
		return conv_error_create(
			CONV_UNSUPPORTED,
			"software sampling needs memory that is writable and executable, "
			"which is forbidden here; allow SELinux's execmem, or turn off "
			"systemd's MemoryDenyWriteExecute");
	}
	native->area = area;
	native->operand = native->area + OPERAND_OFFSET;
	native->cpu = &conv_native_state.cpu;
	native->components = usable_components();
	uintptr_t way_back = (uintptr_t)conv_native_leave;
	memcpy(native->area + WAY_BACK_OFFSET, &way_back, sizeof(way_back));
	conv_native_state.native = native;
	install_handlers(native);
	return NULL;
}

void conv_native_deinit(struct conv_native *native)
{
	if (!native->area)
		return;
	for (size_t i = 0; i < CONV_FAULT_KINDS; i++)
		sigaction(fault_signals[i], &native->earlier_actions[i], NULL);
	sigaltstack(&native->earlier_stack, NULL);
	munmap(native->area, AREA_SIZE);
	native->area = NULL;
}

/* Writes the distance to `target` from the instruction's end, which is `rest` bytes further on. */
static uint8_t *put_distance(uint8_t *next, const uint8_t *target, size_t rest)
{
	int32_t distance = (int32_t)(target - (next + sizeof(distance) + rest));
	memcpy(next, &distance, sizeof(distance));
	return next + sizeof(distance);
}

/* Writes the instruction with its memory operand changed to our buffer. Returns its end. */
static uint8_t *put_redirected(uint8_t *code, const struct conv_plan *plan, const uint8_t *operand)
{
	enum {
		FS = 0x64,
		GS = 0x65,
		ADDRESS_SIZE = 0x67,
		NO_EFFECT = 0x3e
	};
	enum {
		REGISTER_FIELD = 0x38,
		RELATIVE_TO_CODE = 0x05
	};
	memcpy(code, plan->bytes, plan->modrm_offset);
	for (size_t i = 0; i < plan->prefix_count; i++) {
		if (code[i] == FS || code[i] == GS || code[i] == ADDRESS_SIZE)
			code[i] = NO_EFFECT;
	}
	code[plan->modrm_offset] =
		(plan->bytes[plan->modrm_offset] & REGISTER_FIELD) | RELATIVE_TO_CODE;

	size_t immediate_size = plan->length - plan->immediate_offset;
	uint8_t *next = put_distance(code + plan->modrm_offset + 1, operand, immediate_size);
	return mempcpy(next, plan->bytes + plan->immediate_offset, immediate_size);
}

void conv_native_prepare(struct conv_native *native, size_t slot, const struct conv_plan *plan)
{
	static const uint8_t jump_through_memory[] = { 0xff, 0x25 };
	uint8_t *code = native->area + slot * SLOT_SIZE;
	code = plan->operand.size > 0 ? put_redirected(code, plan, native->operand)
				      : mempcpy(code, plan->bytes, plan->length);
	code = mempcpy(code, jump_through_memory, sizeof(jump_through_memory));
	put_distance(code, native->area + WAY_BACK_OFFSET, 0);
}

/* Puts back what compiled code takes for granted. */
static void reset_units(uint32_t components)
{
	static const uint32_t usual_sse_control = 0x1f80;
	__asm__ volatile("ldmxcsr %0" : : "m"(usual_sse_control));
	if (components & STATE_AVX)
		__asm__ volatile("vzeroupper");
	if (components & STATE_X87)
		__asm__ volatile("fninit");
}

bool conv_native_run(struct conv_native *native, size_t slot, enum conv_unit unit)
{
	static const uint32_t components_of[] = {
		[CONV_UNIT_SSE] = STATE_SSE,
		[CONV_UNIT_AVX] = STATE_SSE | STATE_AVX | STATE_AVX512,
		[CONV_UNIT_X87] = STATE_SSE | STATE_X87,
	};
	uint32_t components = components_of[unit] & native->components;
	if (unit != CONV_UNIT_NONE && components == 0)
		return false;
	conv_native_state.slot = native->area + slot * SLOT_SIZE;
	conv_native_state.components = components;
	conv_native_state.cpu.flags &= SAFE_FLAGS;
	bool has_run = conv_native_enter();
	if (components != 0)
		reset_units(components);
	return has_run;
}

#include "binary/insn/insn.h"
#include "support/unit.h"
#include "support/workshop.h"

static const struct {
	const char *assembly;
	enum conv_insn_kind kind;
} cases[] = {
	{ "callq *8(%rax)", CONV_INSN_CALL },
	{ "data16; data16; rex64; callq _start", CONV_INSN_CALL },
	{ "retq", CONV_INSN_RETURN },
	{ "rep; retq", CONV_INSN_RETURN },
	{ "jmp _start", CONV_INSN_DIRECT_JUMP },
	{ "jmpq *8(%rip)", CONV_INSN_INDIRECT_JUMP },
	{ "notrack jmpq *%rax", CONV_INSN_INDIRECT_JUMP },
	{ "jne _start", CONV_INSN_CONDITIONAL_JUMP },
	{ "xabort $1", CONV_INSN_PLAIN },
	{ "syscall", CONV_INSN_PLAIN },
	{ "nopw %cs:0(%rax,%rax)", CONV_INSN_PLAIN },
	{ "leaq 8(%rip), %rax", CONV_INSN_PLAIN },
	{ "ud2", CONV_INSN_PLAIN },
	{ "vpdpbusd 64(%rax), %zmm1, %zmm2 {%k1}", CONV_INSN_PLAIN },
	{ "vaddph %zmm1, %zmm2, %zmm3", CONV_INSN_PLAIN },
	{ "tdpbf16ps %tmm1, %tmm2, %tmm3", CONV_INSN_PLAIN },
	{ "callq *8(%r20)", CONV_INSN_CALL },
	{ "jmpq *%r31", CONV_INSN_INDIRECT_JUMP },
	{ "jmpabs $0x123456789a", CONV_INSN_INDIRECT_JUMP },
	{ "movabsq $0x123456789a, %r16", CONV_INSN_PLAIN },
	{ "movw $300, %fs:(%r17,%r18,2)", CONV_INSN_PLAIN },
	{ "movzbl 300(%r19), %eax", CONV_INSN_PLAIN },
	{ "pushp %rbx", CONV_INSN_PLAIN },
	{ "push2 %rbx, %rbp", CONV_INSN_PLAIN },
	{ "addw $300, (%rax), %bx", CONV_INSN_PLAIN },
	{ "addq $300, 8(%rip), %rbx", CONV_INSN_PLAIN },
	{ "shldq $3, %rax, %rbx, %rcx", CONV_INSN_PLAIN },
	{ "ctestel {dfv=} $300, 4(,%rax,4)", CONV_INSN_PLAIN },
	{ "ctesteb {dfv=} $3, %al", CONV_INSN_PLAIN },
	{ "{nf} negl %eax", CONV_INSN_PLAIN },
	{ "rorxq $3, %r20, %r21", CONV_INSN_PLAIN },
	{ "vpshufd $1, 64(%r20,%r21), %zmm1", CONV_INSN_PLAIN },
	{ "vaddbf16 %zmm1, %zmm2, %zmm3", CONV_INSN_PLAIN },
	{ "vsm3rnds2 $1, %xmm1, %xmm2, %xmm3", CONV_INSN_PLAIN },
	{ "urdmsr $1, %rax", CONV_INSN_PLAIN },
	{ ".byte 0x06", CONV_INSN_INVALID },
};

UNIT_TEST(agrees_with_the_assembler)
{
	for (size_t i = 0; i < CONV_ARRAY_COUNT(cases); i++) {
		workshop_write("start.s", ".globl _start\n_start:\n.include \"one.s\"\n");
		workshop_write("one.s", cases[i].assembly);
		workshop_run("clang-22 -nostdlib -static start.s -o program");
		struct conv_image *image = workshop_open("program");
		const struct conv_code_section *text = conv_image_code_sections(image)->items;
		struct conv_insn insn =
			conv_insn_decode(CONV_MACHINE_X86_64, text->bytes, text->size);
		assert_int_equal(insn.kind, cases[i].kind);
		assert_int_equal(insn.length, text->size);
		/* Every direct target in the cases is the instruction itself. */
		assert_int_equal(insn.has_target, strstr(cases[i].assembly, "_start") != NULL);
		assert_int_equal(insn.target_distance, 0);
		assert_int_equal(insn.is_padding, strstr(cases[i].assembly, "nop") != NULL);
		conv_image_destroy(image);
	}
}

UNIT_TEST(lock_prefix_stands_alone)
{
	static const uint8_t lock_increment[] = { 0xf0, 0xff, 0x00 };
	struct conv_insn insn = conv_insn_decode(CONV_MACHINE_X86_64, lock_increment, 3);
	assert_int_equal(insn.kind, CONV_INSN_PLAIN);
	assert_int_equal(insn.length, 1);
}

UNIT_TEST(cut_instruction_is_invalid)
{
	static const uint8_t call[] = { 0xe8, 0x00 };
	assert_int_equal(conv_insn_decode(CONV_MACHINE_X86_64, call, 2).kind, CONV_INSN_INVALID);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_the_assembler),
		cmocka_unit_test(lock_prefix_stands_alone),
		cmocka_unit_test(cut_instruction_is_invalid),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}

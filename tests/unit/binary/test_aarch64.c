#include "base/buffer.h"
#include "binary/insn/insn.h"
#include "support/unit.h"
#include "support/workshop.h"

/* Each direct branch is given with the ends of its reach. */
static const struct {
	const char *assembly;
	enum conv_insn_kind kind;
	int64_t target_distance;
} cases[] = {
	{ "b #-0x8000000", CONV_INSN_DIRECT_JUMP, -0x8000000 },
	{ "bl #0x7fffffc", CONV_INSN_CALL, 0x7fffffc },
	{ "b.ne #-0x100000", CONV_INSN_CONDITIONAL_JUMP, -0x100000 },
	{ "bc.gt #0xffffc", CONV_INSN_CONDITIONAL_JUMP, 0xffffc },
	{ "cbz w3, #0xffffc", CONV_INSN_CONDITIONAL_JUMP, 0xffffc },
	{ "cbnz x30, #-0x100000", CONV_INSN_CONDITIONAL_JUMP, -0x100000 },
	{ "tbz x1, #63, #0x7ffc", CONV_INSN_CONDITIONAL_JUMP, 0x7ffc },
	{ "tbnz w1, #0, #-0x8000", CONV_INSN_CONDITIONAL_JUMP, -0x8000 },
	{ "cbgt x1, x2, #0x3fc", CONV_INSN_CONDITIONAL_JUMP, 0x3fc },
	{ "cbeq w1, #63, #-0x400", CONV_INSN_CONDITIONAL_JUMP, -0x400 },
	{ "cbhne w1, w2, #8", CONV_INSN_CONDITIONAL_JUMP, 8 },
	{ "br x17", CONV_INSN_INDIRECT_JUMP, 0 },
	{ "braa x1, sp", CONV_INSN_INDIRECT_JUMP, 0 },
	{ "brab x30, x2", CONV_INSN_INDIRECT_JUMP, 0 },
	{ "braaz x1", CONV_INSN_INDIRECT_JUMP, 0 },
	{ "brabz x16", CONV_INSN_INDIRECT_JUMP, 0 },
	{ "blr x8", CONV_INSN_CALL, 0 },
	{ "blraa x1, x2", CONV_INSN_CALL, 0 },
	{ "blrab x30, sp", CONV_INSN_CALL, 0 },
	{ "blraaz x1", CONV_INSN_CALL, 0 },
	{ "blrabz x16", CONV_INSN_CALL, 0 },
	{ "ret", CONV_INSN_RETURN, 0 },
	{ "ret x1", CONV_INSN_RETURN, 0 },
	{ "retaa", CONV_INSN_RETURN, 0 },
	{ "retab", CONV_INSN_RETURN, 0 },
	{ "retaasppc #-8", CONV_INSN_RETURN, 0 },
	{ "retabsppc #-0x3fffc", CONV_INSN_RETURN, 0 },
	{ "retabsppcr x3", CONV_INSN_RETURN, 0 },
	{ "eret", CONV_INSN_RETURN, 0 },
	{ "eretaa", CONV_INSN_RETURN, 0 },
	{ "eretab", CONV_INSN_RETURN, 0 },
	{ "drps", CONV_INSN_RETURN, 0 },
	{ "nop", CONV_INSN_PLAIN, 0 },
	{ "udf #0", CONV_INSN_PLAIN, 0 },
	{ "brk #1", CONV_INSN_PLAIN, 0 },
	{ "svc #0", CONV_INSN_PLAIN, 0 },
	{ "bti jc", CONV_INSN_PLAIN, 0 },
	{ "autiasp", CONV_INSN_PLAIN, 0 },
	{ "adr x0, #8", CONV_INSN_PLAIN, 0 },
	{ "ldaddal x0, x1, [x2]", CONV_INSN_PLAIN, 0 },
	{ "whilelo p0.s, x1, x2", CONV_INSN_PLAIN, 0 },
	{ ".word 0xd4d4d4d4", CONV_INSN_INVALID, 0 },
};

static struct conv_image *assemble_cases(void)
{
	CONV_AUTO_BUFFER struct conv_buffer source = { 0 };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(cases); i++)
		conv_buffer_format(&source, "%s\n", cases[i].assembly);
	workshop_write("cases.s", conv_buffer_text(&source));
	workshop_run("clang-22 --target=aarch64-linux-gnu -march=armv9.6-a+pauth-lr+cmpbr+sve "
		     "-fuse-ld=lld -nostdlib -shared cases.s -o program");
	return workshop_open("program");
}

UNIT_TEST(agrees_with_the_assembler)
{
	struct conv_image *image = assemble_cases();
	const struct conv_code_section *text = conv_image_code_sections(image)->items;
	assert_int_equal(text->size, 4 * CONV_ARRAY_COUNT(cases));
	for (size_t i = 0; i < CONV_ARRAY_COUNT(cases); i++) {
		struct conv_insn insn =
			conv_insn_decode(CONV_MACHINE_AARCH64, text->bytes + (4 * i), 4);
		assert_int_equal(insn.kind, cases[i].kind);
		assert_int_equal(insn.length, 4);
		assert_int_equal(insn.has_target, cases[i].target_distance != 0);
		assert_int_equal(insn.target_distance, cases[i].target_distance);
		assert_int_equal(insn.is_padding, strstr("nop, udf #0", cases[i].assembly) != NULL);
	}
	conv_image_destroy(image);
}

UNIT_TEST(cut_instruction_is_invalid)
{
	static const uint8_t most_of_return[] = { 0xc0, 0x03, 0x5f };
	struct conv_insn insn = conv_insn_decode(CONV_MACHINE_AARCH64, most_of_return, 3);
	assert_int_equal(insn.kind, CONV_INSN_INVALID);
	assert_int_equal(insn.length, 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_the_assembler),
		cmocka_unit_test(cut_instruction_is_invalid),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}

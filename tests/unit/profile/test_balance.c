/* Graphs of assembled code, and the frequencies that they get from made-up samples. */
#include "profile/build/balance.h"
#include "support/unit.h"
#include "support/workshop.h"

enum {
	BLOCKS_MAX = 8
};

struct outcome {
	size_t block_count;
	double entries;
	double frequencies[BLOCKS_MAX];
};

/* `samples` and the frequencies are by block, from the entry. */
static struct outcome balance(const char *assembly, const double samples[BLOCKS_MAX])
{
	workshop_write("start.s", "_start: .globl _start\n"
				  ".macro work count\n.rept \\count\nincl %eax\n.endr\n.endm\n"
				  ".include \"body.s\"\n");
	workshop_write("body.s", assembly);
	workshop_run("clang-22 -nostdlib -static start.s -o program");
	struct conv_image *image = workshop_open("program");
	CONV_CLEANUP(conv_code_map_deinit) struct conv_code_map code = { 0 };
	CONV_CLEANUP(conv_graph_deinit) struct conv_graph graph = { 0 };
	struct conv_counts counts = { 0 };
	assert_succeeds(conv_code_map_init(&code, image, NULL, &counts));
	assert_succeeds(conv_graph_build(&graph, &code, 0, UINT64_MAX));
	conv_image_destroy(image);

	struct outcome outcome = { .block_count = graph.blocks.count - CONV_BLOCK_ENTRY };
	assert_in_range(outcome.block_count, 1, BLOCKS_MAX);
	struct conv_block_estimate blocks[CONV_BLOCK_ENTRY + BLOCKS_MAX] = { 0 };
	for (size_t i = CONV_BLOCK_ENTRY; i < graph.blocks.count; i++) {
		blocks[i].samples = samples[i - CONV_BLOCK_ENTRY];
		blocks[i].insns = (double)graph.blocks.items[i].insn_count;
	}
	CONV_AUTO_FREE double *flows = calloc(graph.edges.count, sizeof(*flows));
	assert_non_null(flows);
	assert_succeeds(conv_balance(&graph, blocks, flows));
	outcome.entries = flows[0];
	for (size_t i = 0; i < outcome.block_count; i++)
		outcome.frequencies[i] = blocks[CONV_BLOCK_ENTRY + i].frequency;
	return outcome;
}

UNIT_TEST(short_block_without_samples_gets_its_neighbours_flow)
{
	struct outcome outcome = balance("work 19; jmp 1f; 1: jmp 2f; 2: work 19; ret",
					 (double[BLOCKS_MAX]){ 200, 0, 200 });
	assert_int_equal(outcome.block_count, 3);
	assert_float_equal(outcome.frequencies[1], 10, 2.5);
}

UNIT_TEST(block_that_stalls_is_outvoted)
{
	struct outcome outcome = balance("work 19; jmp 1f; 1: jmp 2f; 2: work 19; ret",
					 (double[BLOCKS_MAX]){ 200, 5000, 200 });
	assert_float_equal(outcome.frequencies[1], 10, 6);
}

UNIT_TEST(long_block_without_samples_stays_cold)
{
	struct outcome outcome = balance("work 9; je 1f; work 20; 1: work 9; ret",
					 (double[BLOCKS_MAX]){ 1000, 0, 1000 });
	assert_float_equal(outcome.frequencies[0], 100, 5);
	assert_float_equal(outcome.frequencies[1], 0, 0.1);
}

UNIT_TEST(loop_back_to_the_entry_is_no_call)
{
	struct outcome outcome =
		balance("work 9; jne _start; work 9; ret", (double[BLOCKS_MAX]){ 1000, 50 });
	assert_float_equal(outcome.frequencies[0], 100, 5);
	assert_float_equal(outcome.entries, 5, 0.5);
}

UNIT_TEST(cases_of_a_switch_add_up_and_padding_gets_nothing)
{
	struct outcome outcome = balance("jmpq *%rax; nop; nop; work 19; ret; work 19; ret",
					 (double[BLOCKS_MAX]){ 40, 0, 600, 200 });
	assert_int_equal(outcome.block_count, 4);
	assert_float_equal(outcome.entries, 40, 2);
	assert_float_equal(outcome.frequencies[1], 0, 0.001);
	assert_float_equal(outcome.frequencies[2], 30, 2);
}

UNIT_TEST(endless_loop_keeps_its_samples)
{
	struct outcome outcome =
		balance("work 5; 1: work 9; jmp 1b", (double[BLOCKS_MAX]){ 0, 1000 });
	assert_float_equal(outcome.frequencies[1], 100, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_block_without_samples_gets_its_neighbours_flow),
		cmocka_unit_test(block_that_stalls_is_outvoted),
		cmocka_unit_test(long_block_without_samples_stays_cold),
		cmocka_unit_test(loop_back_to_the_entry_is_no_call),
		cmocka_unit_test(cases_of_a_switch_add_up_and_padding_gets_nothing),
		cmocka_unit_test(endless_loop_keeps_its_samples),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}

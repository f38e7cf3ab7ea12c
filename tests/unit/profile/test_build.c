#include "profile/build/build.h"
#include "support/unit.h"
#include "support/workshop.h"

/* Naked functions, so that the place and length of every instruction are known. */
static const char source[] = "#define NAKED __attribute__((naked))\n"
			     "NAKED void callee(void) { __asm__(\"ret\"); }\n"
			     "NAKED void unsampled(void) { __asm__(\"ret\"); }\n"
			     "NAKED void _start(void) {\n"
			     "  __asm__(\"movl $1, %eax\");\n"
			     "  __asm__(\"call callee\");\n"
			     "  __asm__(\"ret\");\n"
			     "}\n"
			     "__attribute__((nodebug)) void hidden(void) {}\n";

enum {
	CALL = 5,
	RETURN = 10
};

struct job {
	uint32_t start; /* file offsets of the functions */
	uint32_t callee;
	uint32_t hidden;
	struct conv_counts counts;
	struct conv_build_options options;
	struct conv_profile profile;
	struct conv_build_report report;
};

static void job_deinit(struct job *job)
{
	conv_counts_deinit(&job->counts);
	conv_profile_deinit(&job->profile);
}

/* In a small shared object from GNU ld, file offsets equal link addresses. */
static struct job create_job(void)
{
	workshop_write("main.c", source);
	workshop_run("clang-22 -g -shared -nostdlib -Wl,-Bsymbolic main.c -o program");
	struct conv_image *image = workshop_open("program");
	struct job job = { .start = workshop_symbol(image, "_start"),
			   .callee = workshop_symbol(image, "callee"),
			   .hidden = workshop_symbol(image, "hidden") };
	conv_image_destroy(image);
	return job;
}

static void count(struct conv_table *table, uint32_t first, uint32_t second, uint64_t times)
{
	assert_true(conv_table_add(table, conv_offset_pair(first, second), times));
}

static void build(struct job *job)
{
	struct conv_image *image = workshop_open("program");
	struct conv_debuginfo *debuginfo = NULL;
	assert_succeeds(conv_debuginfo_open(image, NULL, &debuginfo));
	assert_succeeds(conv_build_profile(image, debuginfo, &job->counts, &job->options,
					   &job->profile, &job->report));
	conv_debuginfo_destroy(debuginfo);
	conv_image_destroy(image);
}

static const struct conv_profile_line *start_line(struct job *job, uint32_t line_offset)
{
	conv_vector_for_each(line, &conv_profile_function(&job->profile, "_start")->lines) {
		if (line->location.line_offset == line_offset)
			return line;
	}
	fail_msg("no line %u", line_offset);
	return NULL;
}

static void assert_counts_calls(struct job *job)
{
	count(&job->counts.ranges, job->start, job->start + CALL, 3);
	count(&job->counts.ranges, job->start + CALL, job->start + CALL, 1);
	count(&job->counts.branches, job->start + CALL, job->callee, 7);
	count(&job->counts.branches, CONV_OFFSET_EXTERNAL, job->callee, 2);
	build(job);

	assert_int_equal(job->profile.functions.count, 2);
	assert_int_equal(conv_profile_function(&job->profile, "_start")->total, 5 * 3 + 5 * 4);
	assert_int_equal(conv_profile_function(&job->profile, "callee")->head_count, 9);
	assert_int_equal(start_line(job, 1)->count, 3);
	assert_int_equal(start_line(job, 2)->count, 7);
	assert_string_equal(start_line(job, 2)->targets.items[0].name, "callee");
	assert_int_equal(start_line(job, 3)->count, 0);
}

UNIT_TEST(counts_lines_calls_and_heads)
{
	CONV_CLEANUP(job_deinit) struct job job = create_job();
	assert_counts_calls(&job);
}

UNIT_TEST(needs_no_symbol_table)
{
	CONV_CLEANUP(job_deinit) struct job job = create_job();
	workshop_run("llvm-objcopy-22 --strip-all --keep-section=.debug_* --wildcard program");
	assert_counts_calls(&job);
}

UNIT_TEST(reports_why_ranges_were_left_out)
{
	CONV_CLEANUP(job_deinit) struct job job = create_job();
	job.counts.backward_ranges = 1;
	count(&job.counts.ranges, job.start + 1, job.start + CALL, 2);
	count(&job.counts.ranges, job.start, job.start + RETURN, 4);
	count(&job.counts.ranges, job.hidden, job.hidden, 8);
	count(&job.counts.ranges, 0, job.start, 16);
	count(&job.counts.branches, job.start, job.start + 1, 32);
	build(&job);

	assert_int_equal(job.report.ranges, 31);
	assert_int_equal(job.report.ranges_outside_code, 16);
	assert_int_equal(job.report.ranges_backward, 1);
	assert_int_equal(job.report.ranges_off_instruction, 2);
	assert_int_equal(job.report.ranges_across_jump, 4);
	assert_int_equal(job.report.coverage.without_debug_info, 8);
	assert_string_equal(job.report.coverage.symbols[0].name, "hidden");
	assert_int_equal(job.report.branches, 0);
	assert_int_equal(job.profile.functions.count, 0);
}

UNIT_TEST(huge_counts_saturate_without_spilling_over)
{
	CONV_CLEANUP(job_deinit) struct job job = create_job();
	count(&job.counts.ranges, job.start, job.start, UINT64_MAX);
	count(&job.counts.ranges, job.start, job.start + CALL, 5);
	build(&job);
	assert_int_equal(start_line(&job, 1)->count, UINT64_MAX);
	assert_int_equal(start_line(&job, 2)->count, 5);
}

UNIT_TEST(options_bring_in_unsampled_functions)
{
	CONV_CLEANUP(job_deinit) struct job job = create_job();
	job.options =
		(struct conv_build_options){ .symbol_list = true, .zero_all_functions = true };
	build(&job);
	assert_int_equal(job.profile.functions.count, 3);
	assert_int_equal(job.profile.symbol_list.all.count, 3);
	assert_non_null(conv_strings_find(&job.profile.symbol_list, "unsampled", 9));
}

static void hit(struct job *job, uint32_t offset, uint64_t times)
{
	assert_true(conv_table_add(&job->counts.hits, offset, times));
}

static void build_from_misfits(struct job *job, enum conv_evidence evidence)
{
	job->options.evidence = evidence;
	hit(job, job->start, 1);
	hit(job, job->start + CALL + 1, 2);
	hit(job, job->hidden, 4);
	hit(job, 0, 8);
	build(job);
	assert_int_equal(job->report.hits, 15);
	assert_int_equal(job->report.coverage.without_debug_info, 4);
}

UNIT_TEST(leading_addresses_must_start_an_instruction)
{
	CONV_CLEANUP(job_deinit) struct job job = create_job();
	build_from_misfits(&job, CONV_FROM_LEADING_IP);
	assert_int_equal(job.report.hits_off_instruction, 2 + 8);
	assert_int_equal(start_line(&job, 1)->count, 1);
	assert_int_equal(start_line(&job, 2)->count, 0);
}

UNIT_TEST(estimate_keeps_addresses_inside_an_instruction)
{
	CONV_CLEANUP(job_deinit) struct job job = create_job();
	build_from_misfits(&job, CONV_FROM_ADDRESSES);
	assert_int_equal(job.report.hits_off_instruction, 8);
	assert_int_equal(job.report.hits_inside_instruction, 2);
}

UNIT_TEST(estimate_covers_the_block_its_entry_and_its_callee)
{
	CONV_CLEANUP(job_deinit) struct job job = create_job();
	job.options.evidence = CONV_FROM_ADDRESSES;
	hit(&job, job.start + RETURN, 1);
	build(&job);
	uint64_t runs = start_line(&job, 1)->count;
	assert_in_range(runs, 300, 350);
	assert_int_equal(start_line(&job, 3)->count, runs);
	assert_int_equal(start_line(&job, 2)->targets.items[0].count, runs);
	assert_int_equal(conv_profile_function(&job.profile, "_start")->head_count, runs);
	assert_int_equal(conv_profile_function(&job.profile, "callee")->head_count, runs);
}

UNIT_TEST(estimate_of_huge_counts_saturates)
{
	CONV_CLEANUP(job_deinit) struct job job = create_job();
	job.options.evidence = CONV_FROM_ADDRESSES;
	hit(&job, job.start, UINT64_MAX);
	hit(&job, job.start + CALL, UINT64_MAX - 1);
	build(&job);
	assert_int_equal(start_line(&job, 3)->count, UINT64_MAX);
}

UNIT_TEST(link_addresses_are_not_translated)
{
	for (enum conv_evidence evidence = CONV_FROM_BRANCHES; evidence <= CONV_FROM_LEADING_IP;
	     evidence++) {
		CONV_CLEANUP(job_deinit) struct job job = create_job();
		workshop_run("clang-22 -g -static -nostdlib main.c -o program");
		struct conv_image *image = workshop_open("program");
		uint32_t start = workshop_symbol(image, "_start");
		conv_image_destroy(image);

		job.options.evidence = evidence;
		hit(&job, start, 3);
		count(&job.counts.ranges, start, start, 3);
		build(&job);
		assert_int_equal(job.profile.functions.count, 0);
		job.counts.offset_kind = CONV_OFFSETS_ARE_LINK_ADDRESSES;
		build(&job);
		assert_true(start_line(&job, 1)->count >= 3);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_lines_calls_and_heads),
		cmocka_unit_test(needs_no_symbol_table),
		cmocka_unit_test(reports_why_ranges_were_left_out),
		cmocka_unit_test(huge_counts_saturate_without_spilling_over),
		cmocka_unit_test(options_bring_in_unsampled_functions),
		cmocka_unit_test(leading_addresses_must_start_an_instruction),
		cmocka_unit_test(estimate_keeps_addresses_inside_an_instruction),
		cmocka_unit_test(estimate_covers_the_block_its_entry_and_its_callee),
		cmocka_unit_test(estimate_of_huge_counts_saturates),
		cmocka_unit_test(link_addresses_are_not_translated),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}

/* Lines that the installed perf cannot be made to print: other releases', SEP's, and bad ones. */
#include <stdio.h>

#include "support/unit.h"
#include "support/workshop.h"
#include "trace/trace.h"

#define MAP "PERF_RECORD_MMAP2 7/7: [0x5000(0x1000) @ 0x1000 08:01 9 0]: r-xp /bin/a\n"
#define IP "           401136"
#define ENTRY " 0x20/0x10/P/-/-/0 "

static struct conv_trace *trace;

static void open_text(const char *text)
{
	conv_trace_destroy(trace);
	workshop_write("script", text);
	struct conv_stream *stream = NULL;
	assert_succeeds(conv_trace_open_stream("script", &stream));
	assert_succeeds(conv_trace_create(&stream, &(struct conv_trace_options){ 0 }, &trace));
	assert_succeeds(conv_trace_start(trace, CONV_PASS_EVERYTHING));
}

static struct conv_event next_of_kind(enum conv_event_kind kind)
{
	struct conv_event event;
	do {
		assert_succeeds(conv_trace_next(trace, &event));
	} while (event.kind != kind && event.kind != CONV_EVENT_END);
	assert_int_equal(event.kind, kind);
	return event;
}

static struct conv_event first_sample(const char *text)
{
	open_text(text);
	return next_of_kind(CONV_EVENT_SAMPLE);
}

static struct conv_error *read_all(const char *text)
{
	open_text(text);
	struct conv_event event;
	do {
		CONV_TRY(conv_trace_next(trace, &event));
	} while (event.kind != CONV_EVENT_END);
	return NULL;
}

UNIT_TEST(a_name_may_look_like_any_column)
{
	static const char *const names[] = { "dd",	    "1234",  "Web Content", "worker 1",
					     "kworker/0:1", "7/8",   "pool:",	    "a: b",
					     "K",	    "[001]", ":x",	    "0x1" };
	static const char *const layouts[] = {
		"    42" IP ENTRY,
		"      42 [003]     1.000002:       1000 cycles:u: " IP " main+0x1 (/bin/a)",
		"    41/42    cycles: " IP,
		"    42 U           1000 " IP,
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(names); i++) {
		for (size_t j = 0; j < CONV_ARRAY_COUNT(layouts); j++) {
			char line[256];
			snprintf(line, sizeof(line), "%16s%s\n", names[i], layouts[j]);
			struct conv_event event = first_sample(line);
			assert_non_null(event.name);
			assert_string_equal(event.name, names[i]);
			assert_int_equal(event.tid, 42);
			assert_int_equal(event.sample.runtime_addr, 0x401136);
		}
	}
}

UNIT_TEST(a_thread_without_a_name_gets_none)
{
	struct conv_event event = first_sample("             :42    42" IP "\n");
	assert_null(event.name);
	assert_int_equal(event.tid, 42);
}

/* The first entry of a stack is always read with care, and those in its middle with haste. */
UNIT_TEST(an_entry_means_the_same_anywhere_in_a_stack)
{
	static const char *const endings[] = {
		"P/-/-/0",	   "M/-/-/12/",	   "-/-/-/9999//-",
		"P/-/-/",	   "P/-/-/65536",  "M/-/-/3/COND/NON_SPEC_CORRECT_PATH",
		"PN/-/-/1/COND/-", "P/X/A/7/IND/", "P/-/-/3/RET/SPEC_WRONG_PATH",
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(endings); i++) {
		char line[256];
		snprintf(line, sizeof(line),
			 IP " 0xa1/0xb2/%s  0xa1/0xb2/%s" ENTRY ENTRY ENTRY "\n", endings[i],
			 endings[i]);
		struct conv_sample sample = first_sample(line).sample;
		assert_int_equal(sample.branch_count, 5);
		assert_memory_equal(&sample.branches[1], &sample.branches[0],
				    sizeof(struct conv_branch));
	}
}

static bool is_truncated(const char *text)
{
	assert_succeeds(read_all(text));
	return conv_trace_info(trace)->truncated;
}

UNIT_TEST(a_last_sample_without_branches_may_be_cut)
{
	assert_false(is_truncated("7/7 1.000000: " IP "\n7/7 2.000000: " IP));
	assert_true(is_truncated("7/7 1.000000: " IP "\n7/7 2.000000:            4011"));
	assert_false(is_truncated(IP " main (/bin/a)\n" IP " f (/b)"));
	assert_true(is_truncated(IP " main (/bin/a)\n" IP " main (/bi"));
}

UNIT_TEST(every_column_is_kept)
{
	struct conv_event event = first_sample(
		"PERF_RECORD_COMM: app:41/42\n"
		"app 41/42 [003] 12.000000345: 1000 cpu_core/cycles/:     7ffe10 " IP ENTRY "\n");
	assert_int_equal(event.pid, 41);
	assert_int_equal(event.sample.cpu, 3);
	assert_int_equal(event.sample.time_ns, 12000000345);
	assert_int_equal(event.sample.period, 1000);
	assert_int_equal(event.sample.runtime_addr, 0x401136);
	assert_string_equal(conv_trace_info(trace)->triggers.items[0].name, "cpu_core/cycles/");
	assert_true(conv_trace_info(trace)->samples_have_pids);

	assert_int_equal(first_sample("   -1/-1    " IP "\n").pid, CONV_PID_UNKNOWN);
	assert_false(conv_trace_info(trace)->samples_have_pids);
}

UNIT_TEST(entries_have_any_number_of_flags)
{
	struct conv_sample sample =
		first_sample("1 0x2/0x1 0x2/0x1/M/X/A/7 0x2/0x1/PN/-/-/0/COND/- "
			     "0x2/0x1/-/-/-/0//SPEC_WRONG_PATH "
			     "0x2(/a (b)/c d)/0x1(/a (b)/c d)/P/-/-/0/RET/NON_SPEC_CORRECT_PATH\n")
			.sample;
	assert_int_equal(sample.branch_count, 5);
	assert_int_equal(sample.branches[0].flags, 0);
	assert_int_equal(sample.branches[1].flags, 0x7d);
	assert_false(conv_branch_was_taken(&sample.branches[2]));
	assert_false(conv_branch_was_taken(&sample.branches[3]));
	assert_int_equal(sample.branches[4].flags, CONV_BRANCH_PREDICTED);
}

UNIT_TEST(sep_maps_from_the_image_base_and_has_no_transactions)
{
	open_text("PERF_RECORD_MMAP2 9/0: [0x7ff600(0x8000) @ 0x1000 00:00 0 0]: r-xp c:\\a b.exe\n"
		  "BR_INST_RETIRED.NEAR_TAKEN:pdir:    7ff610 0x7ff620/0x7ff610/M/X/A/0 \n");
	struct conv_map map = next_of_kind(CONV_EVENT_MAP).map;
	assert_string_equal(map.path, "c:\\a b.exe");
	assert_int_equal(map.file_offset, 0);
	struct conv_sample sample = next_of_kind(CONV_EVENT_SAMPLE).sample;
	assert_int_equal(sample.runtime_addr, 0x7ff610);
	assert_int_equal(sample.branches[0].flags, CONV_BRANCH_MISPREDICTED);
}

UNIT_TEST(the_header_gives_periods_and_filters)
{
	open_text("# ========\n"
		  "# event : name = a, , { sample_period, sample_freq } = 50, freq = 1, "
		  "branch_sample_type = USER|CALL_STACK\n"
		  "# event : name = b, , { sample_period, sample_freq } = 97, "
		  "branch_sample_type = ANY_CALL\n"
		  "b: " IP "\n");
	assert_int_equal(next_of_kind(CONV_EVENT_SAMPLE).sample.period, 97);
	const struct conv_trigger *triggers = conv_trace_info(trace)->triggers.items;
	assert_int_equal(triggers[0].period, 0);
	assert_int_equal(triggers[0].branch_mode, CONV_BRANCHES_CALL_STACK);
	assert_int_equal(triggers[1].branch_mode, CONV_BRANCHES_SOME_KINDS);
}

UNIT_TEST(a_chain_may_hold_addresses_or_offsets)
{
	struct conv_sample sample = first_sample(MAP "    5010\n    5020\n" ENTRY "\n").sample;
	assert_int_equal(sample.call_chain_length, 2);
	assert_int_equal(sample.branch_count, 1);
	assert_int_equal(sample.runtime_addr, 0x5010);

	sample =
		first_sample(MAP "a     7 \n\t1010 f (inlined)\n\t1010 g(int) (/bin/a)\n\n").sample;
	assert_int_equal(sample.call_chain_length, 1);
	assert_int_equal(sample.runtime_addr, 0x5010);
}

UNIT_TEST(position_orders_events_unless_all_have_times)
{
	open_text("9.000000: " MAP IP "\n");
	struct conv_moment mapped = next_of_kind(CONV_EVENT_MAP).moment;
	assert_true(conv_moment_compare(mapped, next_of_kind(CONV_EVENT_SAMPLE).moment) < 0);

	open_text(MAP "9.000000: " IP "\n" MAP);
	struct conv_moment sampled = next_of_kind(CONV_EVENT_SAMPLE).moment;
	assert_true(conv_moment_compare(sampled, next_of_kind(CONV_EVENT_MAP).moment) < 0);
}

UNIT_TEST(losses_are_counted_and_other_records_skipped)
{
	assert_succeeds(
		read_all("PERF_RECORD_LOST lost 12\n"
			 "PERF_RECORD_NAMESPACES 7/7 - nr_namespaces: 7\n\t\t[0/net: 3/0xf0]\n"
			 "PERF_RECORD_LOST_SAMPLES: id:5: lost samples :3\n"));
	assert_int_equal(conv_trace_info(trace)->losses.lost_records, 12);
	assert_int_equal(conv_trace_info(trace)->losses.lost_samples, 3);
}

UNIT_TEST(a_bad_line_is_named)
{
	assert_fails(read_all(MAP "lost 3 chunks!\n"), CONV_DAMAGED, "line 2: expected a sample");
	assert_fails(read_all(MAP "1.000000: what\n"), CONV_DAMAGED, "line 2: expected a sample");
	assert_fails(read_all(MAP IP ENTRY "0x2/0xg\n"), CONV_DAMAGED, "line 2: expected a branch");
	assert_fails(read_all(MAP IP " 0xg/0x1" ENTRY "\n"), CONV_DAMAGED, "expected a branch");
	assert_fails(read_all(MAP "\n\tmain\n"), CONV_DAMAGED, "line 3: expected a hex address");
	assert_fails(read_all("PERF_RECORD_MMAP 1/1: [0x1\n"), CONV_DAMAGED, "expected a mapping");
	assert_fails(read_all("PERF_RECORD_FORK(1:1)\n"), CONV_DAMAGED, "expected a task");
	assert_fails(
		read_all(MAP "PERF_RECORD_MMAP 7/7: [0x9000(0x1000) @ 0x1000]: x /b\n\t1010\n"),
		CONV_UNSUPPORTED, "add `dso`");
}

static int finish(void **state)
{
	conv_trace_destroy(trace);
	return workshop_leave(state);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_may_look_like_any_column),
		cmocka_unit_test(a_thread_without_a_name_gets_none),
		cmocka_unit_test(an_entry_means_the_same_anywhere_in_a_stack),
		cmocka_unit_test(a_last_sample_without_branches_may_be_cut),
		cmocka_unit_test(every_column_is_kept),
		cmocka_unit_test(entries_have_any_number_of_flags),
		cmocka_unit_test(sep_maps_from_the_image_base_and_has_no_transactions),
		cmocka_unit_test(the_header_gives_periods_and_filters),
		cmocka_unit_test(a_chain_may_hold_addresses_or_offsets),
		cmocka_unit_test(position_orders_events_unless_all_have_times),
		cmocka_unit_test(losses_are_counted_and_other_records_skipped),
		cmocka_unit_test(a_bad_line_is_named),
	};
	return cmocka_run_group_tests(tests, workshop_enter, finish);
}

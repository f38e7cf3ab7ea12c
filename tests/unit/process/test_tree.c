#include "support/history.h"
#include "support/unit.h"

#define AUTO_HISTORY CONV_CLEANUP(history_deinit)

enum {
	PARENT = 10,
	CHILD = 11,
	THREAD = 12,
	HERE = 0x400000,
	THERE = 0x500000
};

static const char *path_at(struct history *history, uint64_t time, uint32_t pid,
			   uint64_t runtime_addr)
{
	struct conv_view view = history_view(history, time, pid);
	const struct conv_module *module = conv_view_find(&view, runtime_addr).module;
	return module ? module->path : "";
}

UNIT_TEST(after_a_fork_each_side_changes_alone)
{
	AUTO_HISTORY struct history history = { 0 };
	history_map(&history, 30, PARENT, THERE, "/parent's");
	history_map(&history, 40, CHILD, HERE, "/child's");
	history_fork(&history, 20, PARENT, CHILD, CHILD);
	history_map(&history, 10, PARENT, HERE, "/shared");
	assert_string_equal(path_at(&history, 35, CHILD, HERE), "/shared");
	assert_string_equal(path_at(&history, 35, CHILD, THERE), "");
	assert_string_equal(path_at(&history, 45, CHILD, HERE), "/child's");
	assert_string_equal(path_at(&history, 45, PARENT, HERE), "/shared");
}

UNIT_TEST(exec_clears_mappings_and_renames)
{
	AUTO_HISTORY struct history history = { 0 };
	history_exec(&history, 10, PARENT, "sh");
	history_map(&history, 11, PARENT, HERE, "/bin/sh (deleted)");
	history_exec(&history, 20, PARENT, "app");
	assert_string_equal(path_at(&history, 15, PARENT, HERE), "/bin/sh");
	assert_string_equal(history_view(&history, 15, PARENT).state->name, "sh");
	assert_string_equal(path_at(&history, 25, PARENT, HERE), "");
	assert_string_equal(history_view(&history, 25, PARENT).state->name, "app");
}

UNIT_TEST(a_process_lives_until_its_last_thread_exits)
{
	AUTO_HISTORY struct history history = { 0 };
	history_map(&history, 10, PARENT, HERE, "/first");
	history_fork(&history, 20, PARENT, PARENT, THREAD);
	history_exit(&history, 30, PARENT, PARENT);
	history_map(&history, 40, PARENT, THERE, "/plugin");
	history_exit(&history, 50, PARENT, THREAD);
	history_map(&history, 60, PARENT, THERE, "/second");
	assert_string_equal(path_at(&history, 45, PARENT, HERE), "/first");
	assert_string_equal(path_at(&history, 65, PARENT, HERE), "");
	assert_int_equal(history.tree.processes.count, 2);
}

UNIT_TEST(without_times_a_fork_may_follow_its_child)
{
	AUTO_HISTORY struct history history = { 0 };
	history_map(&history, 0, PARENT, HERE, "/parent");
	history_exec(&history, 0, CHILD, "child");
	history_map(&history, 0, CHILD, HERE, "/child");
	history_fork(&history, 0, PARENT, CHILD, CHILD);
	assert_string_equal(path_at(&history, 0, CHILD, HERE), "/child");
	assert_int_equal(history_view(&history, 0, CHILD).process->parent_pid, PARENT);
}

UNIT_TEST(every_process_sees_the_kernel)
{
	AUTO_HISTORY struct history history = { 0 };
	history_map(&history, 0, CONV_PID_KERNEL, THERE, "/lib/modules/ext4.ko");
	assert_string_equal(path_at(&history, 5, CHILD, THERE), "/lib/modules/ext4.ko");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(after_a_fork_each_side_changes_alone),
		cmocka_unit_test(exec_clears_mappings_and_renames),
		cmocka_unit_test(a_process_lives_until_its_last_thread_exits),
		cmocka_unit_test(without_times_a_fork_may_follow_its_child),
		cmocka_unit_test(every_process_sees_the_kernel),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

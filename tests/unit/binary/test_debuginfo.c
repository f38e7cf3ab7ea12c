#include "base/buffer.h"
#include "binary/debuginfo/debuginfo.h"
#include "support/unit.h"
#include "support/workshop.h"

#include <inttypes.h>
#include <stdio.h>

static const char source[] = "volatile int sink;\n"
			     "static inline void leaf(int n) {\n"
			     "  for (int i = 0; i < n; i++) sink += i;\n"
			     "}\n"
			     "static inline void middle(int n) {\n"
			     "  if (n & 1) leaf(n); else leaf(sink);\n"
			     "}\n"
			     "int main(int count, char **words) {\n"
			     "  middle(count);\n"
			     "  return words[0][0];\n"
			     "}\n";

struct program {
	struct conv_image *image;
	struct conv_debuginfo *debuginfo;
};

static void compile(const char *compiler)
{
	workshop_write("main.c", source);
	workshop_run("%s -O2 main.c -o program", compiler);
}

static struct program open_program(const struct conv_log *log)
{
	struct program program = { .image = workshop_open("program") };
	assert_succeeds(conv_debuginfo_open(program.image, log, &program.debuginfo));
	return program;
}

static void close_program(struct program *program)
{
	conv_debuginfo_destroy(program->debuginfo);
	conv_image_destroy(program->image);
}

static const struct conv_function_range *range_of(struct program *program, const char *symbol)
{
	const struct conv_function_range *range = NULL;
	uint64_t link_addr = workshop_symbol(program->image, symbol);
	assert_succeeds(conv_debuginfo_range_at(program->debuginfo, link_addr, &range));
	return range;
}

/* Writes the stack as llvm-symbolizer does in its GNU style. */
static void append_stack(struct conv_buffer *text, const struct conv_frames *frames)
{
	for (size_t i = frames->count; i > 0; i--) {
		const struct conv_frame *frame = &frames->items[i - 1];
		conv_buffer_format(text, "%s\nmain.c:%u", frame->function, frame->line);
		if (frame->discriminator)
			conv_buffer_format(text, " (discriminator %u)", frame->discriminator);
		conv_buffer_append_text(text, "\n");
	}
}

static void compare_with_symbolizer(void)
{
	CONV_CLEANUP(close_program) struct program program = open_program(NULL);
	const struct conv_function_range *range = range_of(&program, "main");
	CONV_AUTO_BUFFER struct conv_buffer addresses = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer stacks = { 0 };
	CONV_AUTO_VECTOR struct conv_frames frames = { 0 };
	size_t deepest = 0;
	for (uint64_t link_addr = range->start; link_addr < range->end; link_addr++) {
		conv_buffer_format(&addresses, "%#" PRIx64 "\n", link_addr);
		assert_succeeds(conv_debuginfo_frames(program.debuginfo, link_addr, &frames));
		append_stack(&stacks, &frames);
		deepest = CONV_MAX(deepest, frames.count);
	}
	assert_int_equal(deepest, 3);
	workshop_write("addresses", conv_buffer_text(&addresses));
	workshop_write("ours", conv_buffer_text(&stacks));
	workshop_run("llvm-symbolizer-22 --output-style=GNU --basenames -e program @addresses");
	assert_int_equal(rename("output", "theirs"), 0);
	workshop_run("cmp ours theirs");
}

UNIT_TEST(stacks_agree_with_llvm_symbolizer)
{
	static const char *const compilers[] = {
		"gcc -gdwarf-2",
		"gcc -gdwarf-3",
		"gcc -gdwarf-5 -flto -gz",
		"clang-22 -gdwarf-4 -fdebug-info-for-profiling",
		"clang-22 -gdwarf-5 -gdwarf64 -fdebug-info-for-profiling",
		"clang-22 -g -gsplit-dwarf -fdebug-info-for-profiling",
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(compilers); i++) {
		compile(compilers[i]);
		compare_with_symbolizer();
	}
}

UNIT_TEST(missing_debug_info_names_the_flags)
{
	compile("clang-22");
	struct conv_image *image = workshop_open("program");
	struct conv_debuginfo *debuginfo;
	assert_fails(conv_debuginfo_open(image, NULL, &debuginfo), CONV_NO_DEBUG_INFO,
		     "-fdebug-info-for-profiling");
	conv_image_destroy(image);
}

UNIT_TEST(missing_dwo_file_is_named)
{
	workshop_write("main.c", source);
	workshop_run("clang-22 -g -gsplit-dwarf -c main.c -o part.o");
	workshop_run("clang-22 part.o -o program");
	assert_int_equal(remove("part.dwo"), 0);
	CONV_CLEANUP(close_program) struct program program = open_program(NULL);
	const struct conv_function_range *range;
	uint64_t link_addr = workshop_symbol(program.image, "main");
	assert_fails(conv_debuginfo_range_at(program.debuginfo, link_addr, &range),
		     CONV_NO_DEBUG_INFO, "part.dwo");
}

UNIT_TEST(damaged_line_table_costs_the_unit)
{
	compile("clang-22 -g");
	workshop_write("junk", "no line program");
	workshop_run("objcopy --update-section .debug_line=junk program");
	CONV_CLEANUP(close_program) struct program program = open_program(NULL);
	struct conv_frames frames = { 0 };
	uint64_t link_addr = workshop_symbol(program.image, "main");
	assert_succeeds(conv_debuginfo_blame_damage(program.debuginfo));
	assert_succeeds(conv_debuginfo_frames(program.debuginfo, link_addr, &frames));
	assert_int_equal(frames.count, 0);
	assert_null(range_of(&program, "main"));
	assert_fails(conv_debuginfo_blame_damage(program.debuginfo), CONV_DAMAGED,
		     "1 damaged unit");
}

/* The discarded function is long enough to reach from address 0 into the live code. */
UNIT_TEST(discarded_code_describes_nothing)
{
	workshop_write("main.c", "int main(void) { return 0; }\n"
				 "void unused(void) { __asm__(\".fill 9000, 1, 0x90\"); }\n");
	workshop_run("clang-22 -g -ffunction-sections -Wl,--gc-sections main.c -o program");
	CONV_CLEANUP(close_program) struct program program = open_program(NULL);
	CONV_AUTO_VECTOR struct conv_frames frames = { 0 };
	assert_succeeds(conv_debuginfo_frames(program.debuginfo, 1, &frames));
	assert_int_equal(frames.count, 0);
	assert_null(range_of(&program, "_start"));
	assert_string_equal(range_of(&program, "main")->function->name, "main");
}

static void assert_finds_namesake(const char *compiler, const char *symbol)
{
	workshop_write("first.c", "static int twin(int n) { return n; }\n"
				  "int main(void) { return twin(0); }\n");
	workshop_write("second.c", "static int twin(long n) { return n > 1; }\n"
				   "int other(void) { return twin(2); }\n");
	workshop_run("%s -g first.c second.c -o program", compiler);
	CONV_CLEANUP(close_program) struct program program = open_program(NULL);
	struct conv_function *twin = range_of(&program, symbol)->function;
	assert_int_equal(twin->ranges.count, 1);
	struct conv_functions functions = { &twin, 1, 1 };
	assert_succeeds(conv_debuginfo_complete(program.debuginfo, &functions));
	assert_int_equal(twin->ranges.count, 2);
}

UNIT_TEST(namesakes_in_unread_units_are_found)
{
	assert_finds_namesake("clang-22", "twin");
	assert_finds_namesake("gcc -x c++", "_ZL4twini");
}

UNIT_TEST(coroutine_parts_take_the_plain_name)
{
	workshop_write("main.c", "int part(void) __asm__(\"task.resume\");\n"
				 "int part(void) { return 0; }\n"
				 "int main(void) { return part(); }\n");
	workshop_run("clang-22 -g main.c -o program");
	CONV_CLEANUP(close_program) struct program program = open_program(NULL);
	assert_string_equal(range_of(&program, "task.resume")->function->name, "task");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_agree_with_llvm_symbolizer),
		cmocka_unit_test(missing_debug_info_names_the_flags),
		cmocka_unit_test(missing_dwo_file_is_named),
		cmocka_unit_test(damaged_line_table_costs_the_unit),
		cmocka_unit_test(discarded_code_describes_nothing),
		cmocka_unit_test(namesakes_in_unread_units_are_found),
		cmocka_unit_test(coroutine_parts_take_the_plain_name),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}

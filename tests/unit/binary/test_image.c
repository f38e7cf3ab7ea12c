#include "support/unit.h"
#include "support/workshop.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

static void link_program(const char *flags)
{
	workshop_write("main.c", "int main(void) { return 0; }\n");
	workshop_run("clang-22 -g %s main.c -o program", flags);
}

static struct conv_error *try_open(const char *path)
{
	struct conv_image *image = NULL;
	struct conv_error *error = conv_image_open(path, &image);
	conv_image_destroy(image);
	return error;
}

UNIT_TEST(reads_the_build_id)
{
	link_program("-Wl,--build-id=0x0123456789abcdef");
	struct conv_image *image = workshop_open("program");
	struct conv_build_id_text id = conv_build_id_format(conv_image_build_id(image));
	assert_string_equal(id.hex, "0123456789abcdef");
	conv_image_destroy(image);

	link_program("-Wl,--build-id=none");
	image = workshop_open("program");
	assert_int_equal(conv_image_build_id(image)->size, 0);
	conv_image_destroy(image);
}

UNIT_TEST(translates_offsets_in_every_executable_segment)
{
	workshop_write("two.s", ".globl _start\n_start: ret\n"
				".section .far,\"ax\"\nfar: nop\n ret\n");
	workshop_run("clang-22 -nostdlib -static two.s -o program "
		     "-Wl,-Ttext=0x500000,--section-start=.far=0x900000");
	struct conv_image *image = workshop_open("program");
	assert_int_equal(workshop_symbol(image, "far"), 0x900000);
	assert_string_equal(conv_image_section_at(image, 0x900001)->name, ".far");
	assert_null(conv_image_section_at(image, 0x900002));

	uint64_t sum = 0;
	for (uint64_t file_offset = 0, link_addr; file_offset < 0x10000; file_offset++) {
		if (conv_image_link_addr(image, file_offset, &link_addr))
			sum += link_addr;
	}
	assert_int_equal(sum, 0x500000 + 0x900000 + 0x900001);
	conv_image_destroy(image);
}

UNIT_TEST(names_what_is_not_a_binary)
{
	assert_fails(try_open("absent"), CONV_IO, "absent: cannot open");
	assert_fails(try_open("."), CONV_WRONG_KIND, "folder");
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_fails(try_open("fifo"), CONV_WRONG_KIND, "pipe");

	static const char *const cases[][2] = {
		{ "", "empty" },
		{ "#!/bin/sh\n", "script" },
		{ "PERFILE2", "perf recording" },
		{ "!<arch>\n", "static library" },
		{ "x", "not an ELF binary" },
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(cases); i++) {
		workshop_write("file", cases[i][0]);
		assert_fails(try_open("file"), CONV_WRONG_KIND, cases[i][1]);
	}
}

UNIT_TEST(names_elf_files_that_cannot_have_run_here)
{
	link_program("-c");
	assert_fails(try_open("program"), CONV_WRONG_KIND, "relocatable");

	link_program("");
	workshop_run("objcopy --only-keep-debug program debug");
	assert_fails(try_open("debug"), CONV_WRONG_KIND, "debug file");

	Elf64_Half value = EM_RISCV;
	workshop_patch("program", offsetof(Elf64_Ehdr, e_machine), &value, sizeof(value));
	assert_fails(try_open("program"), CONV_UNSUPPORTED, "RISC-V");
	value = ET_CORE;
	workshop_patch("program", offsetof(Elf64_Ehdr, e_type), &value, sizeof(value));
	assert_fails(try_open("program"), CONV_WRONG_KIND, "core dump");
}

UNIT_TEST(refuses_a_binary_cut_anywhere)
{
	link_program("");
	struct stat status;
	assert_int_equal(stat("program", &status), 0);
	for (off_t size = status.st_size - 1; size >= SELFMAG; size -= 13) {
		assert_int_equal(truncate("program", size), 0);
		assert_fails(try_open("program"), CONV_TRUNCATED, "cut short");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_the_build_id),
		cmocka_unit_test(translates_offsets_in_every_executable_segment),
		cmocka_unit_test(names_what_is_not_a_binary),
		cmocka_unit_test(names_elf_files_that_cannot_have_run_here),
		cmocka_unit_test(refuses_a_binary_cut_anywhere),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}

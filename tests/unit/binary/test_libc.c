/* Debian's C library and its debug package, libc6-dbg, compared with llvm-symbolizer. */
#include "base/buffer.h"
#include "binary/debuginfo/debuginfo.h"
#include "binary/image/search.h"
#include "support/unit.h"
#include "support/workshop.h"

#include <inttypes.h>
#include <stdio.h>

#define LIBC "/lib/x86_64-linux-gnu/libc.so.6"

/* Build with -DSTRIDE=1 to compare every byte of code. */
#ifndef STRIDE
#define STRIDE 61
#endif

struct addresses CONV_VECTOR_OF(uint64_t);

static const char workload[] = "#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\n"
			       "int main(void) {\n"
			       "  while (clock() < CLOCKS_PER_SEC / 4)\n"
			       "    for (int i = 0; i < 1000; i++) {\n"
			       "      char *text = malloc(64 + rand() % 4096);\n"
			       "      sprintf(text, \"%g %d\", rand() / 7.0, i);\n"
			       "      strtod(text, NULL);\n"
			       "      free(text);\n"
			       "    }\n"
			       "}\n";

static struct conv_image *open_libc(void)
{
	struct conv_image *image = workshop_open(LIBC);
	assert_succeeds(conv_image_find_debug_info(image, &(struct conv_search){ 0 }, NULL));
	assert_ptr_not_equal(conv_image_debug_file(image), image);
	return image;
}

static FILE *open_output(void)
{
	FILE *output = fopen("output", "r");
	if (!output)
		abort();
	return output;
}

static void run_symbolizer(const struct conv_image *image, const struct addresses *addresses)
{
	CONV_AUTO_BUFFER struct conv_buffer text = { 0 };
	conv_vector_for_each(link_addr, addresses)
		conv_buffer_format(&text, "%#" PRIx64 "\n", *link_addr);
	workshop_write("addresses", conv_buffer_text(&text));
	/* Given symbols, it would name each outermost function by one of its aliases. */
	workshop_run("llvm-objcopy-22 -R .symtab -R .strtab -R .note.gnu.build-id %s dwarf",
		     conv_image_path(conv_image_debug_file(image)));
	workshop_run("llvm-symbolizer-22 --output-style=GNU --no-demangle -a -e dwarf @addresses");
}

/* Reads the frames that follow an address, and the next address. Drops the names of files. */
static void read_their_stack(FILE *output, struct conv_buffer *text)
{
	char function[1024];
	char place[1024];
	while (fgets(function, sizeof(function), output) && !conv_starts_with(function, "0x") &&
	       fgets(place, sizeof(place), output)) {
		if (strcmp(function, "??\n") != 0)
			conv_buffer_format(text, "%s%s", function, strrchr(place, ':'));
	}
}

static void format_our_stack(const struct conv_frames *frames, struct conv_buffer *text)
{
	for (size_t i = frames->count; i > 0; i--) {
		const struct conv_frame *frame = &frames->items[i - 1];
		conv_buffer_format(text, "%s\n:%u", frame->function, frame->line);
		if (frame->discriminator)
			conv_buffer_format(text, " (discriminator %u)", frame->discriminator);
		conv_buffer_append_text(text, "\n");
	}
}

static void compare(const struct conv_image *image, const struct addresses *addresses)
{
	run_symbolizer(image, addresses);
	FILE *output = open_output();
	CONV_AUTO_BUFFER struct conv_buffer nothing = { 0 };
	read_their_stack(output, &nothing);

	struct conv_debuginfo *debuginfo;
	assert_succeeds(conv_debuginfo_open(image, NULL, &debuginfo));
	CONV_AUTO_VECTOR struct conv_frames frames = { 0 };
	size_t inlined = 0;
	size_t differing = 0;
	conv_vector_for_each(link_addr, addresses) {
		CONV_AUTO_BUFFER struct conv_buffer ours = { 0 };
		CONV_AUTO_BUFFER struct conv_buffer theirs = { 0 };
		assert_succeeds(conv_debuginfo_frames(debuginfo, *link_addr, &frames));
		format_our_stack(&frames, &ours);
		read_their_stack(output, &theirs);
		inlined += frames.count > 1;
		if (strcmp(conv_buffer_text(&ours), conv_buffer_text(&theirs)) != 0 &&
		    ++differing < 5)
			print_error("%#" PRIx64 ":\n%sbut llvm-symbolizer has\n%s", *link_addr,
				    conv_buffer_text(&ours), conv_buffer_text(&theirs));
	}
	conv_debuginfo_destroy(debuginfo);
	assert_int_equal(fclose(output), 0);
	print_message("%zu addresses, %zu in inlined code\n", addresses->count, inlined);
	assert_int_equal(differing, 0);
	assert_true(inlined > 0);
}

/* From perf script's mappings and sampled addresses. */
static void read_samples(const struct conv_image *image, struct addresses *addresses)
{
	FILE *script = open_output();
	uint64_t file_start = 0;
	for (char line[1024]; fgets(line, sizeof(line), script);) {
		uint64_t link_addr;
		if (strstr(line, "r-xp") && strstr(line, "libc.so"))
			file_start = strtoull(strchr(line, '[') + 1, NULL, 16) -
				     strtoull(strchr(line, '@') + 1, NULL, 16);
		else if (conv_image_link_addr(image, strtoull(line, NULL, 16) - file_start,
					      &link_addr))
			assert_true(conv_vector_push(addresses, link_addr));
	}
	assert_int_equal(fclose(script), 0);
}

UNIT_TEST(sampled_addresses)
{
	workshop_write("main.c", workload);
	workshop_run("clang-22 -fno-builtin main.c -o program");
	workshop_run("perf record -q -N -e cpu-clock:u -F 10000 -o perf.data ./program");
	workshop_run("perf script -i perf.data --show-mmap-events -F ip");
	struct conv_image *image = open_libc();
	CONV_AUTO_VECTOR struct addresses addresses = { 0 };
	read_samples(image, &addresses);
	compare(image, &addresses);
	conv_image_destroy(image);
}

UNIT_TEST(addresses_all_over_the_code)
{
	struct conv_image *image = open_libc();
	CONV_AUTO_VECTOR struct addresses addresses = { 0 };
	conv_vector_for_each(section, conv_image_code_sections(image)) {
		for (uint64_t offset = 0; offset < section->size; offset += STRIDE)
			assert_true(conv_vector_push(&addresses, section->link_addr + offset));
	}
	compare(image, &addresses);
	conv_image_destroy(image);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sampled_addresses),
		cmocka_unit_test(addresses_all_over_the_code),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}

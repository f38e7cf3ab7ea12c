/* The scanner against a walk of every entry by libdw. */
#include "binary/debuginfo/scan.h"
#include "binary/image/search.h"
#include "support/unit.h"
#include "support/workshop.h"

#include <dwarf.h>

static const char source[] =
	"struct big { char bytes[1L << 33]; int bits : 3; };\n"
	"namespace outer { template <class F> __attribute__((noinline))\n"
	"  int twice(F f, int n) { return f(f(n)); } }\n"
	"const __int128 wide = (__int128)1 << 100;\n"
	"big *pointer;\n"
	"int main(int count, char **words) {\n"
	"  struct local { __attribute__((noinline))\n"
	"    static int half(int n) { return n / 2; } };\n"
	"  auto step = [&](int n) { return words[n][0] + (int)(wide >> n); };\n"
	"  return outer::twice(step, local::half(count));\n"
	"}\n";

static void list_with_libdw(Dwarf_Die root, struct conv_entry_offsets *offsets)
{
	CONV_AUTO_VECTOR CONV_VECTOR(Dwarf_Die) pending = { 0 };
	assert_true(conv_vector_push(&pending, root));
	while (pending.count > 0) {
		Dwarf_Die die = pending.items[--pending.count];
		if (dwarf_tag(&die) == DW_TAG_subprogram &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
			assert_true(conv_vector_push(offsets, dwarf_dieoffset(&die)));
		Dwarf_Die next;
		if (die.addr != root.addr && dwarf_siblingof(&die, &next) == 0)
			assert_true(conv_vector_push(&pending, next));
		if (dwarf_child(&die, &next) == 0)
			assert_true(conv_vector_push(&pending, next));
	}
}

/* Wherever a unit is cut off, the scan reports damage or finds the functions up to there. */
static void check_cuts(struct conv_entry_scan scan, const struct conv_entry_offsets *expected)
{
	size_t refused = 0;
	while (scan.entries.left-- > 0) {
		CONV_AUTO_VECTOR struct conv_entry_offsets found = { 0 };
		struct conv_error *error = conv_scan_subprograms(&scan, &found);
		if (error) {
			assert_fails(error, CONV_DAMAGED, "of .debug_info");
			refused++;
		}
		assert_true(found.count <= expected->count);
		assert_memory_equal(found.items, expected->items, found.count * sizeof(uint64_t));
	}
	assert_true(refused > 0);
}

static void compare(const char *path, bool with_cuts)
{
	struct conv_image *image = workshop_open(path);
	assert_succeeds(conv_image_find_debug_info(image, &(struct conv_search){ 0 }, NULL));
	struct conv_dwarf_data data = { 0 };
	struct conv_dwarf_handle handle = { 0 };
	assert_succeeds(conv_dwarf_data_read(&data, conv_image_debug_file(image), false));
	assert_succeeds(conv_dwarf_handle_open(&handle, &data.sections, path));

	CONV_AUTO_VECTOR struct conv_entry_offsets ours = { 0 };
	CONV_AUTO_VECTOR struct conv_entry_offsets theirs = { 0 };
	Dwarf_Die root;
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(handle.dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
		struct conv_entry_scan scan =
			conv_entry_scan_of(&root, conv_unit_sections_in(&data.sections), path);
		assert_succeeds(conv_scan_subprograms(&scan, &ours));
		list_with_libdw(root, &theirs);
		if (with_cuts)
			check_cuts(scan, &theirs);
	}
	assert_true(theirs.count >= 3);
	assert_int_equal(ours.count, theirs.count);
	assert_memory_equal(ours.items, theirs.items, ours.count * sizeof(*ours.items));
	conv_dwarf_handle_close(&handle);
	conv_dwarf_data_deinit(&data);
	conv_image_destroy(image);
}

UNIT_TEST(every_version_from_both_compilers)
{
	static const char *const compilers[] = { "g++", "clang++-22" };
	static const char *const flags[] = { "-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5",
					     "-gdwarf-5 -gdwarf64" };
	workshop_write("main.cpp", source);
	for (size_t i = 0; i < CONV_ARRAY_COUNT(compilers); i++) {
		for (size_t j = 0; j < CONV_ARRAY_COUNT(flags); j++) {
			workshop_run("%s -O2 %s main.cpp -o program", compilers[i], flags[j]);
			compare("program", true);
		}
	}
}

/* dwz numbers abbreviations by their use, and lets units share a table. */
UNIT_TEST(rewritten_by_dwz)
{
	workshop_write("main.cpp", source);
	workshop_run("g++ -O2 -g main.cpp -o program");
	workshop_run("cp program twin");
	workshop_run("dwz -m shared -M shared program twin");
	compare("program", false);
}

UNIT_TEST(the_c_library)
{
	compare("/lib/x86_64-linux-gnu/libc.so.6", false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_version_from_both_compilers),
		cmocka_unit_test(rewritten_by_dwz),
		cmocka_unit_test(the_c_library),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}

#include "profile/name_table.h"
#include "profile/write.h"
#include "support/unit.h"

#define AUTO_PROFILE CONV_CLEANUP(conv_profile_deinit)

static bool is_unwanted(const char *name)
{
	return conv_starts_with(name, "unwanted");
}

UNIT_TEST(text_is_ordered_whatever_the_order_of_adding)
{
	AUTO_PROFILE struct conv_profile profile = { 0 };
	conv_profile_function(&profile, "unwanted")->total = 100;
	conv_profile_function(&profile, "cold")->total = 1;
	struct conv_profile_node *hot = conv_profile_function(&profile, "hot");
	hot->total = 9;
	conv_profile_inlinee(&profile, hot, (struct conv_location){ 1, 0 }, "b")->total = 2;
	conv_profile_inlinee(&profile, hot, (struct conv_location){ 1, 0 }, "unwanted too");
	conv_profile_inlinee(&profile, hot, (struct conv_location){ 1, 0 }, "a")->total = 1;
	conv_profile_line(hot, (struct conv_location){ 2, 1 })->count = 4;
	struct conv_profile_line *line = conv_profile_line(hot, (struct conv_location){ 2, 0 });
	assert_succeeds(conv_profile_add_call_target(&profile, line, "y", 2));
	assert_succeeds(conv_profile_add_call_target(&profile, line, "x", 3));
	assert_succeeds(conv_profile_add_call_target(&profile, line, "y", 2));
	conv_profile_remove_named(&profile, is_unwanted);
	conv_profile_function(&profile, "hot")->head_count = 5;

	CONV_AUTO_BUFFER struct conv_buffer file = { 0 };
	assert_succeeds(conv_write_text(&profile, NULL, &file));
	assert_string_equal(conv_buffer_text(&file), "hot:9:5\n"
						     " 2: 0 y:4 x:3\n"
						     " 2.1: 4\n"
						     " 1: a:1\n"
						     " 1: b:2\n"
						     "cold:1:0\n");
}

UNIT_TEST(text_refuses_a_name_that_would_forge_lines)
{
	AUTO_PROFILE struct conv_profile profile = { 0 };
	conv_profile_function(&profile, "f:1:1\ng");
	CONV_AUTO_BUFFER struct conv_buffer file = { 0 };
	assert_fails(conv_write_text(&profile, NULL, &file), CONV_UNSUPPORTED, "extbinary");
}

UNIT_TEST(a_name_hash_starts_the_md5_of_rfc_1321)
{
	assert_int_equal(conv_name_hash("abc"), __builtin_bswap64(0x900150983cd24fb0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_ordered_whatever_the_order_of_adding),
		cmocka_unit_test(text_refuses_a_name_that_would_forge_lines),
		cmocka_unit_test(a_name_hash_starts_the_md5_of_rfc_1321),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

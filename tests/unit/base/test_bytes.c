#include "base/build_id.h"
#include "base/cursor.h"
#include "base/text.h"
#include "support/unit.h"

UNIT_TEST(cursor_stays_overrun)
{
	struct conv_cursor cursor = conv_cursor_over("\1\2\3\4\5", 5);
	assert_int_equal(conv_cursor_u16(&cursor), 0x0201);
	assert_false(cursor.overrun);
	assert_int_equal(conv_cursor_u32(&cursor), 0);
	assert_int_equal(conv_cursor_u8(&cursor), 0);
	assert_true(cursor.overrun);
}

UNIT_TEST(cursor_checks_arrays_and_strings)
{
	struct conv_cursor cursor = conv_cursor_over("ab\0cd", 5);
	assert_string_equal(conv_cursor_string(&cursor), "ab");
	assert_string_equal(conv_cursor_string(&cursor), "");
	assert_true(cursor.overrun);

	cursor = conv_cursor_over("12345678", 8);
	assert_null(conv_cursor_take_array(&cursor, (UINT64_C(1) << 61) + 1, 8));
}

UNIT_TEST(uleb128_is_as_in_the_dwarf_standard)
{
	CONV_AUTO_BUFFER struct conv_buffer buffer = { 0 };
	conv_buffer_append_uleb128(&buffer, 127);
	conv_buffer_append_uleb128(&buffer, 128);
	conv_buffer_append_uleb128(&buffer, 12857);
	assert_string_equal(conv_buffer_text(&buffer), "\x7f\x80\x01\xb9\x64");
}

UNIT_TEST(printable_text_keeps_letters_and_escapes_the_rest)
{
	CONV_AUTO_BUFFER struct conv_buffer buffer = { 0 };
	conv_buffer_append_printable(&buffer, "größe 日本\033[2J\n\xc2\x9b \xff \xc0\xaf \xe6");
	assert_string_equal(conv_buffer_text(&buffer),
			    "größe 日本\\x1b[2J\\x0a\\xc2\\x9b \\xff \\xc0\\xaf \\xe6");
}

UNIT_TEST(build_ids_match_as_perf_cuts_and_pads_them)
{
	const char long_bytes[] = "0123456789abcdefghijklmnopqrstuv";
	const char padded_bytes[20] = "01234567";
	struct conv_build_id whole = conv_build_id_from(long_bytes, 32);
	struct conv_build_id cut = conv_build_id_from(long_bytes, 20);
	struct conv_build_id brief = conv_build_id_from(long_bytes, 8);
	struct conv_build_id padded = conv_build_id_from(padded_bytes, 20);
	struct conv_build_id none = { 0 };
	assert_true(conv_build_id_matches(&whole, &cut));
	assert_true(conv_build_id_matches(&padded, &brief));
	assert_false(conv_build_id_matches(&brief, &cut));
	assert_false(conv_build_id_matches(&brief, &whole));
	assert_false(conv_build_id_matches(&none, &none));
	struct conv_build_id_text text = conv_build_id_format(&brief);
	assert_string_equal(text.hex, "3031323334353637");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cursor_stays_overrun),
		cmocka_unit_test(cursor_checks_arrays_and_strings),
		cmocka_unit_test(uleb128_is_as_in_the_dwarf_standard),
		cmocka_unit_test(printable_text_keeps_letters_and_escapes_the_rest),
		cmocka_unit_test(build_ids_match_as_perf_cuts_and_pads_them),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "input/scan.h"
#include "support/unit.h"

static const char sixteen_digits[] = "f0e1d2c3b4a59687 and room to read";

static uint64_t value_by_libc(const char *text, size_t digits)
{
	char copy[CONV_HEX_BLOCK + 1] = { 0 };
	memcpy(copy, text, digits);
	return strtoull(copy, NULL, 16);
}

static void check_scan(const char *text, size_t size)
{
	size_t digits = strspn(text, "0123456789abcdefABCDEF");
	struct conv_scan scan = { text, text + size };
	uint64_t value = 0;
	assert_int_equal(conv_scan_hex(&scan, &value), digits > 0);
	assert_int_equal(scan.next - text, digits);
	if (digits > 0)
		assert_int_equal(value, value_by_libc(text, digits));
}

static void check_pair(const char *first, const char *second, size_t digits)
{
	uint64_t first_value;
	uint64_t second_value;
	if (!conv_two_hex_numbers(first, second, digits, &first_value, &second_value))
		return;
	assert_true(strspn(first, "0123456789abcdef") >= digits);
	assert_true(strspn(second, "0123456789abcdef") >= digits);
	assert_int_equal(first_value, value_by_libc(first, digits));
	assert_int_equal(second_value, value_by_libc(second, digits));
}

UNIT_TEST(any_byte_in_any_place_is_read_as_libc_reads_it)
{
	for (size_t place = 0; place < CONV_HEX_BLOCK; place++) {
		for (int byte = 0; byte <= UINT8_MAX; byte++) {
			char text[sizeof(sixteen_digits)];
			memcpy(text, sixteen_digits, sizeof(text));
			text[place] = (char)byte;
			check_scan(text, sizeof(text));
			for (size_t digits = 1; digits <= CONV_HEX_BLOCK; digits++) {
				check_pair(text, sixteen_digits, digits);
				check_pair(sixteen_digits, text, digits);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_byte_in_any_place_is_read_as_libc_reads_it),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "profile/build/keys.h"
#include "support/unit.h"

UNIT_TEST(only_promotion_and_partial_inlining_suffixes_go)
{
	static const char *const cases[][2] = {
		{ "f.llvm.123", "f" },
		{ "f.part.0.llvm.123", "f" },
		{ "f.__uniq.7.llvm.123", "f.__uniq.7" },
		{ "f.part.0.cold", "f.part.0.cold" },
		{ "f.__part.1", "f.__part.1" },
		{ "f", "f" },
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(cases); i++)
		assert_int_equal(conv_canonical_length(cases[i][0]), strlen(cases[i][1]));
}

UNIT_TEST(discriminators_unpack)
{
	static const struct {
		uint32_t encoded;
		uint32_t base;
		uint32_t factor;
	} cases[] = {
		{ 0, 0, 1 },	 { 2, 1, 1 },	   { 9, 0, 2 },		{ 0x402, 1, 4 },
		{ 0xc0, 32, 1 }, { 0x181, 0, 32 }, { 0x3ffe, 4095, 1 },
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(cases); i++) {
		assert_int_equal(conv_base_discriminator(cases[i].encoded), cases[i].base);
		assert_int_equal(conv_duplication_factor(cases[i].encoded), cases[i].factor);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_promotion_and_partial_inlining_suffixes_go),
		cmocka_unit_test(discriminators_unpack),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

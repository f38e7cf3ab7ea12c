#include "binary/debuginfo/spans.h"
#include "support/unit.h"

#define SPANS(array) (&(struct conv_spans){ array, CONV_ARRAY_COUNT(array), 0 })

/* `picture` has the owner of each address from 0, or a dot. Frees the map. */
static void assert_map(struct conv_spans *map, const char *picture)
{
	char drawn[32] = "";
	for (size_t link_addr = 0; picture[link_addr]; link_addr++) {
		const struct conv_span *span = conv_spans_find(map, link_addr);
		drawn[link_addr] = (char)(span ? '0' + span->owner : '.');
	}
	conv_vector_deinit(map);
	assert_string_equal(drawn, picture);
}

UNIT_TEST(children_are_cut_out_of_parents)
{
	struct conv_span ranges[] = { { 1, 9, 0 }, { 1, 4, 1 }, { 2, 3, 2 }, { 6, 9, 3 } };
	struct conv_spans map = { 0 };
	assert_true(conv_spans_map_innermost(SPANS(ranges), &map));
	assert_map(&map, ".12100333.");
}

UNIT_TEST(range_that_does_not_nest_yields_at_the_next_start)
{
	struct conv_span ranges[] = { { 0, 9, 0 }, { 4, 6, 1 }, { 2, 5, 2 } };
	struct conv_spans map = { 0 };
	assert_true(conv_spans_map_innermost(SPANS(ranges), &map));
	assert_map(&map, "002211000.");
}

UNIT_TEST(overlaps_go_to_the_lowest_or_the_previous_owner)
{
	struct conv_span ranges[] = {
		{ 0, 2, 1 }, { 2, 4, 1 }, { 2, 6, 0 }, { 7, 8, 2 }, { 7, 8, 1 }
	};
	struct conv_spans map = { 0 };
	assert_true(conv_spans_map_lowest(SPANS(ranges), false, &map));
	assert_map(&map, "110000.1.");
	assert_true(conv_spans_map_lowest(SPANS(ranges), true, &map));
	assert_map(&map, "111100.1.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(children_are_cut_out_of_parents),
		cmocka_unit_test(range_that_does_not_nest_yields_at_the_next_start),
		cmocka_unit_test(overlaps_go_to_the_lowest_or_the_previous_owner),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

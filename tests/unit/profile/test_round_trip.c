/* Random profiles of every kind come back from every format as they were. */
#include <inttypes.h>
#include <stdio.h>

#include "base/host/output.h"
#include "profile/name_table.h"
#include "profile/read.h"
#include "profile/write.h"
#include "session/input.h"
#include "support/unit.h"
#include "support/workshop.h"

enum {
	SEEDS = 60,
	DEPTH_MAX = 4,
};

static const char *const names[] = {
	"main", "_ZN5shape4areaEv", "leaf.__uniq.123", "a", "ab", "ns::f<int, 2>", "caf\303\251",
};

struct maker {
	unsigned int seed;
	struct conv_profile *profile;
	char digits[sizeof("18446744073709551615")];
};

static uint32_t below(struct maker *maker, uint32_t limit)
{
	return (uint32_t)rand_r(&maker->seed) % limit;
}

/* Of any width, so that each length of ULEB128 occurs. */
static uint64_t any_count(struct maker *maker)
{
	return UINT64_MAX >> below(maker, 64);
}

static struct conv_location any_location(struct maker *maker)
{
	uint32_t line_offset = UINT16_MAX >> below(maker, 17);
	uint64_t discriminator = (uint64_t)UINT32_MAX >> below(maker, 64);
	return (struct conv_location){ line_offset, (uint32_t)discriminator };
}

/* It lasts until the next call. */
static const char *any_name(struct maker *maker)
{
	const char *name = names[below(maker, CONV_ARRAY_COUNT(names))];
	if (!maker->profile->hashed_names)
		return name;
	(void)snprintf(maker->digits, sizeof(maker->digits), "%" PRIu64, conv_name_hash(name));
	return maker->digits;
}

static void fill_node(struct maker *maker, struct conv_profile_node *node, unsigned int depth)
{
	struct conv_profile *profile = maker->profile;
	assert(node);
	node->total = any_count(maker);
	node->checksum = profile->probe_based ? any_count(maker) : 0;
	node->attributes = profile->pre_inlined ? CONV_SHOULD_BE_INLINED | below(maker, 8) : 0;
	for (uint32_t lines = below(maker, 4); lines > 0; lines--) {
		struct conv_profile_line *line = conv_profile_line(node, any_location(maker));
		assert(line);
		line->count = any_count(maker);
		for (uint32_t targets = below(maker, 3); targets > 0; targets--) {
			const char *name = any_name(maker);
			assert_succeeds(conv_profile_add_call_target(profile, line, name,
								     any_count(maker)));
		}
	}
	uint32_t inlinees = profile->context_sensitive || depth == DEPTH_MAX ? 0 : below(maker, 3);
	for (; inlinees > 0; inlinees--) {
		struct conv_location call_site = any_location(maker);
		fill_node(maker, conv_profile_inlinee(profile, node, call_site, any_name(maker)),
			  depth + 1);
	}
}

static void add_function(struct maker *maker)
{
	bool is_context = maker->profile->context_sensitive;
	CONV_AUTO_BUFFER struct conv_buffer name = { 0 };
	conv_buffer_append_text(&name, is_context ? "[" : "");
	for (uint32_t callers = is_context ? below(maker, DEPTH_MAX) : 0; callers > 0; callers--) {
		conv_buffer_append_text(&name, any_name(maker));
		conv_buffer_format(&name, ":%" PRIu32 " @ ", below(maker, 12));
	}
	conv_buffer_format(&name, "%s%s", any_name(maker), is_context ? "]" : "");
	struct conv_profile_node *node =
		conv_profile_function(maker->profile, conv_buffer_text(&name));
	fill_node(maker, node, 0);
	node->head_count = any_count(maker);
}

/* One seed gives one profile, with plain or with hashed names. */
static void make_profile(unsigned int seed, bool is_hashed, struct conv_profile *profile)
{
	struct maker maker = { .seed = seed, .profile = profile };
	profile->hashed_names = is_hashed;
	profile->probe_based = seed % 2;
	profile->context_sensitive = seed % 3 == 1;
	profile->pre_inlined = seed % 5 == 1;
	for (uint32_t functions = 1 + below(&maker, 8); functions > 0; functions--)
		add_function(&maker);
}

static void assert_equal_profiles(const struct conv_profile *a, const struct conv_profile *b)
{
	CONV_AUTO_BUFFER struct conv_buffer a_text = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer b_text = { 0 };
	assert_succeeds(conv_write_text(a, NULL, &a_text));
	assert_succeeds(conv_write_text(b, NULL, &b_text));
	assert_string_equal(conv_buffer_text(&a_text), conv_buffer_text(&b_text));
	assert_int_equal(a->hashed_names, b->hashed_names);
	assert_int_equal(a->context_sensitive, b->context_sensitive);
	assert_int_equal(a->pre_inlined, b->pre_inlined);
}

static struct conv_error *read_profile(const char *path, const struct conv_log *log,
				       struct conv_profile *profile)
{
	CONV_CLEANUP(conv_input_deinit) struct conv_input input = { 0 };
	CONV_TRY(conv_input_open(&input, path, CONV_EXPECT_PROFILE));
	return conv_profile_read_stream(input.stream, log, profile);
}

static void check_format(conv_profile_writer *format, struct conv_write_options options)
{
	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		CONV_CLEANUP(conv_profile_deinit) struct conv_profile original = { 0 };
		CONV_CLEANUP(conv_profile_deinit) struct conv_profile expected = { 0 };
		CONV_CLEANUP(conv_profile_deinit) struct conv_profile found = { 0 };
		make_profile(seed, false, &original);
		make_profile(seed, options.hash_names, &expected);
		CONV_AUTO_BUFFER struct conv_buffer file = { 0 };
		struct conv_error *error = format(&original, &options, &file);
		if (format == conv_write_binary &&
		    (original.probe_based || original.context_sensitive || original.pre_inlined)) {
			assert_fails(error, CONV_UNSUPPORTED, "extbinary");
			continue;
		}
		assert_succeeds(error);
		CONV_CLEANUP(conv_output_deinit) struct conv_output output = { 0 };
		assert_succeeds(conv_output_open(&output, "profile"));
		assert_succeeds(conv_output_write(&output, &file));
		assert_succeeds(conv_output_commit(&output));
		assert_succeeds(read_profile("profile", NULL, &found));
		assert_equal_profiles(&found, &expected);
	}
}

UNIT_TEST(through_text)
{
	check_format(conv_write_text, (struct conv_write_options){ 0 });
}

UNIT_TEST(through_binary)
{
	check_format(conv_write_binary, (struct conv_write_options){ 0 });
}

UNIT_TEST(through_extbinary)
{
	for (int way = 0; way < 4; way++)
		check_format(
			conv_write_extbinary,
			(struct conv_write_options){ .hash_names = way % 2, .compress = way / 2 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(through_text),
		cmocka_unit_test(through_binary),
		cmocka_unit_test(through_extbinary),
	};
	return cmocka_run_group_tests(tests, workshop_enter, workshop_leave);
}

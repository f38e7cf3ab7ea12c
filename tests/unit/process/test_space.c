#include "process/space.h"
#include "support/unit.h"

enum {
	ADDRESSES = 200,
	SPACES = 8
};

static const struct conv_module modules[3];

/* The plain way: one translation per address. */
struct model {
	const struct conv_module *module[ADDRESSES];
	uint64_t displacement[ADDRESSES];
};

static uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (*seed >> 33) % limit;
}

static void map_both(struct conv_space_pool *pool, struct conv_space *space, struct model *model,
		     struct conv_region region)
{
	bool conflicts = false;
	for (uint64_t at = region.start; at < region.end; at++) {
		bool is_alike = model->module[at] == region.module &&
				model->displacement[at] == region.displacement;
		conflicts |= model->module[at] && !is_alike;
		model->module[at] = region.module;
		model->displacement[at] = region.displacement;
	}
	assert_int_equal(conv_space_conflicts(space, &region), conflicts);
	assert_succeeds(conv_space_map(pool, space, region));
}

/* Callers reuse a region for all its addresses, so the whole of each must be right. */
static void assert_agree(const struct conv_space *space, const struct model *model)
{
	for (uint64_t probe = 0; probe < ADDRESSES; probe++) {
		struct conv_region region = conv_space_find(space, probe, 0);
		assert_in_range(probe, region.start, region.end - 1);
		for (uint64_t at = region.start; at < region.end && at < ADDRESSES; at++) {
			assert_ptr_equal(region.module, model->module[at]);
			assert_int_equal(region.displacement, model->displacement[at]);
		}
	}
}

UNIT_TEST(random_mappings_and_copies_agree_with_a_plain_model)
{
	for (uint64_t run = 0; run < 20; run++) {
		uint64_t seed = run;
		struct conv_space_pool pool = { 0 };
		struct conv_space spaces[SPACES] = { 0 };
		struct model models[SPACES] = { 0 };
		for (int step = 0; step < 300; step++) {
			uint64_t chosen = random_below(&seed, SPACES);
			if (random_below(&seed, 10) == 0) {
				uint64_t parent = random_below(&seed, SPACES);
				spaces[chosen] = conv_space_share(&spaces[parent]);
				models[chosen] = models[parent];
				continue;
			}
			struct conv_region region = { .start =
							      random_below(&seed, ADDRESSES - 30) };
			region.end = region.start + 1 + random_below(&seed, 30);
			region.displacement = random_below(&seed, 2);
			region.module = &modules[random_below(&seed, CONV_ARRAY_COUNT(modules))];
			map_both(&pool, &spaces[chosen], &models[chosen], region);
		}
		for (size_t i = 0; i < SPACES; i++)
			assert_agree(&spaces[i], &models[i]);
		conv_space_pool_deinit(&pool);
	}
}

UNIT_TEST(a_mapping_is_a_gap_until_its_time)
{
	struct conv_space_pool pool = { 0 };
	struct conv_space space = { 0 };
	struct conv_region region = { .start = 10, .end = 20, .mapped_at = 5, .module = modules };
	assert_succeeds(conv_space_map(&pool, &space, region));
	region.mapped_at = 9;
	assert_succeeds(conv_space_map(&pool, &space, region));
	assert_null(conv_space_find(&space, 15, 4).module);
	assert_ptr_equal(conv_space_find(&space, 15, 5).module, modules);
	conv_space_pool_deinit(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_mappings_and_copies_agree_with_a_plain_model),
		cmocka_unit_test(a_mapping_is_a_gap_until_its_time),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

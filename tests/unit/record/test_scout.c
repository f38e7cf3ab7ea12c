/* The code is made up: a ring of jumps, far longer than a burst. */
#include "record/software/scout.h"
#include "support/unit.h"

enum {
	PAGE = 4096,
	JUMP_SIZE = 5,
	SLOT_SIZE = 64,
	BURST_INSNS = 256,
};

struct fixture {
	struct conv_bursts bursts;
	struct conv_scout scout;
	struct conv_thread_memory memory;
	uint64_t base;
	size_t slot_count;
	size_t reads;
	uint8_t *seen; /* for each slot, in how many finds its range was */
};

/* No two slots have their jump at the same place in a page. */
static uint64_t jump_offset(size_t slot)
{
	return slot * SLOT_SIZE + slot / (PAGE / SLOT_SIZE);
}

/* Each slot holds no-ops, and then a jump to the next. */
static bool read_ring(void *context, uint64_t runtime_addr, void *bytes, size_t size)
{
	struct fixture *fixture = context;
	fixture->reads++;
	memset(bytes, 0x90, size);
	for (size_t slot = 0; slot < fixture->slot_count; slot++) {
		uint64_t into = fixture->base + jump_offset(slot) - runtime_addr;
		if (into >= size)
			continue;
		int32_t distance = (int32_t)((slot + 1) % fixture->slot_count * SLOT_SIZE -
					     jump_offset(slot) - JUMP_SIZE);
		((uint8_t *)bytes)[into] = 0xe9;
		memcpy((uint8_t *)bytes + into + 1, &distance, sizeof(distance));
	}
	return true;
}

static uint64_t code_version(void *context, uint64_t runtime_addr)
{
	return 1 + (runtime_addr - ((struct fixture *)context)->base) / PAGE;
}

static int set_up(void **state)
{
	struct fixture *fixture = *state = calloc(1, sizeof(*fixture));
	if (!fixture)
		return -1;
	fixture->memory = (struct conv_thread_memory){ read_ring, code_version, fixture };
	fixture->base = 1 << 20;
	fixture->slot_count = 3000;
	fixture->seen = calloc(fixture->slot_count, 1);
	fixture->bursts.insn_count = BURST_INSNS;
	assert_succeeds(conv_lookahead_create(&fixture->bursts.lookahead));
	return fixture->seen ? 0 : -1;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;
	conv_bursts_deinit(&fixture->bursts);
	free(fixture->seen);
	free(fixture);
	return 0;
}

/* Returns how many ranges were found after a burst from the start of the ring. */
static size_t explore(struct fixture *fixture, uint64_t deadline_ns)
{
	struct conv_thread_state thread = { .position = fixture->base };
	assert_true(conv_bursts_follow(&fixture->bursts, &thread, &fixture->memory, false));
	conv_scout_explore(&fixture->scout, &fixture->bursts, deadline_ns);
	size_t ranges = 0;
	for (struct conv_sample sample; conv_scout_next_sample(&fixture->scout, &sample);) {
		assert_in_range(sample.branch_count, 2, CONV_STACK_DEPTH);
		for (size_t i = 0; i + 1 < sample.branch_count; i++, ranges++) {
			size_t slot = (sample.branches[i + 1].to - fixture->base) / SLOT_SIZE;
			assert_int_equal(sample.branches[i].from,
					 fixture->base + jump_offset(slot));
			fixture->seen[slot]++;
		}
	}
	return ranges;
}

static void finds_each_range_beyond_the_burst_once(void **state)
{
	struct fixture *fixture = *state;
	/* A few ranges may share a hash. */
	assert_in_range(explore(fixture, UINT64_MAX), fixture->slot_count - BURST_INSNS - 10,
			fixture->slot_count - BURST_INSNS / 2);
	for (size_t slot = 0; slot < fixture->slot_count; slot++)
		assert_in_range(fixture->seen[slot], 0, 1);
	assert_int_equal(explore(fixture, UINT64_MAX), 0);
}

static void keeps_to_its_deadline(void **state)
{
	assert_int_equal(explore(*state, 0), 0);
}

static void knows_code_that_is_loaded_elsewhere(void **state)
{
	struct fixture *fixture = *state;
	assert_true(explore(fixture, UINT64_MAX) > 0);
	fixture->base *= 3;
	fixture->reads = 0;
	assert_int_equal(explore(fixture, UINT64_MAX), 0);
	assert_int_equal(fixture->bursts.trail.branches.items[0].to, fixture->base + SLOT_SIZE);
	assert_int_equal(fixture->reads, 0);
}

#define WITH_RING(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_RING(finds_each_range_beyond_the_burst_once),
		WITH_RING(keeps_to_its_deadline),
		WITH_RING(knows_code_that_is_loaded_elsewhere),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

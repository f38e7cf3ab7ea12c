#include "record/software/scout.h"

#include "base/host/clock.h"
#include "base/table.h"

enum {
	PAGE_SIZE = 4096,
	/* With fewer new ranges in a stretch, a fresh burst elsewhere would find more. */
	WORTHWHILE_SIGHTINGS = 8,
	STRETCH_INSNS_MAX = 16 * CONV_SCOUT_STRETCH,
};

/* The bit for the range from `before` to `branch`, which is the same wherever the code is loaded.
 */
static size_t bit_of(const struct conv_branch *before, const struct conv_branch *branch)
{
	uint64_t range = (branch->from - before->to) * PAGE_SIZE + before->to % PAGE_SIZE;
	return conv_hash_integer(conv_hash_integer(range * PAGE_SIZE + branch->to % PAGE_SIZE)) %
	       CONV_SCOUT_BITS;
}

/* Inlined, since gcc drops a call that does nothing else. */
__attribute__((always_inline)) static inline void
fetch_bits(const struct conv_scout *scout, const struct conv_branch *branches, size_t count)
{
	for (size_t i = 1; i < count; i++)
		__builtin_prefetch(&scout->seen[bit_of(&branches[i - 1], &branches[i]) / 8]);
}

/* Whether the range is new. It no longer is afterwards. */
static bool sight(struct conv_scout *scout, const struct conv_branch *before,
		  const struct conv_branch *branch)
{
	size_t index = bit_of(before, branch);
	uint8_t bit = (uint8_t)(1 << index % 8);
	bool is_new = !(scout->seen[index / 8] & bit);
	scout->seen[index / 8] |= bit;
	return is_new;
}

static void add_branch(struct conv_find *find, const struct conv_branch *branch)
{
	find->branches[CONV_STACK_DEPTH - ++find->count] = *branch;
}

/* The stretch has `count` branches after the last of the one before. Returns how many were new. */
static size_t keep_finds(struct conv_scout *scout, size_t count)
{
	size_t sightings = 0;
	struct conv_find *find = NULL;
	fetch_bits(scout, scout->stretch, 1 + count);
	for (const struct conv_branch *branch = scout->stretch + 1;
	     branch <= scout->stretch + count && scout->find_count < CONV_SCOUT_FINDS; branch++) {
		if (!sight(scout, branch - 1, branch)) {
			find = NULL;
			continue;
		}
		if (!find || find->count == CONV_STACK_DEPTH) {
			find = &scout->finds[scout->find_count++];
			find->count = 0;
			add_branch(find, branch - 1);
		}
		add_branch(find, branch);
		sightings++;
	}
	return sightings;
}

void conv_scout_explore(struct conv_scout *scout, const struct conv_bursts *bursts,
			uint64_t deadline_ns)
{
	const struct conv_trail *trail = &bursts->trail;
	const struct conv_branch *branches = trail->branches.items;
	size_t sightings = 0;
	scout->find_count = 0;
	fetch_bits(scout, branches, trail->branches.count);
	for (size_t i = 1; i < trail->branches.count; i++) {
		/* No sample holds the range between two. */
		if (i % CONV_STACK_DEPTH != 0 && sight(scout, &branches[i - 1], &branches[i]))
			sightings += trail->branches.count - i <= CONV_SCOUT_STRETCH;
	}
	/* At a system call, the look-ahead has gone on with a made-up result. */
	if (sightings == 0 || trail->to.caller != 0)
		return;
	scout->stretch[0] = *conv_vector_last(&trail->branches);
	while (sightings >= WORTHWHILE_SIGHTINGS && conv_now_ns() < deadline_ns) {
		size_t count = conv_lookahead_run(bursts->lookahead, STRETCH_INSNS_MAX,
						  scout->stretch + 1, CONV_SCOUT_STRETCH)
				       .branch_count;
		sightings = keep_finds(scout, count);
		scout->stretch[0] = scout->stretch[count];
	}
}

bool conv_scout_next_sample(struct conv_scout *scout, struct conv_sample *sample)
{
	if (scout->find_count == 0)
		return false;
	const struct conv_find *find = &scout->finds[--scout->find_count];
	sample->branches = find->branches + CONV_STACK_DEPTH - find->count;
	sample->branch_count = find->count;
	sample->runtime_addr = sample->branches[0].to;
	return true;
}

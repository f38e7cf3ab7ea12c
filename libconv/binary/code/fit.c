#include "binary/code/fit.h"

#include "binary/code/code.h"

static int compare_by_heat(const void *left, const void *right)
{
	const struct conv_table_entry *a = left;
	const struct conv_table_entry *b = right;
	return a->value != b->value ? CONV_COMPARE(b->value, a->value)
				    : CONV_COMPARE(a->key, b->key);
}

static void keep_hottest(struct conv_witnesses *witnesses)
{
	conv_sort(witnesses->entries, witnesses->count, sizeof(*witnesses->entries),
		  compare_by_heat);
	witnesses->count = CONV_MIN(witnesses->count, (size_t)CONV_WITNESSES_MAX);
}

void conv_witnesses_choose(struct conv_witnesses *witnesses, const struct conv_table *table,
			   bool are_hits, struct conv_extent extent)
{
	witnesses->count = 0;
	struct conv_table_entry coldest = { UINT64_MAX, 1 };
	for (size_t i = 0; i < table->slot_count; i++) {
		struct conv_table_entry entry = table->slots[i];
		uint64_t offset = are_hits ? entry.key : conv_pair_first(entry.key);
		if (compare_by_heat(&entry, &coldest) > 0 || !conv_extent_holds(extent, offset))
			continue;
		witnesses->entries[witnesses->count++] = entry;
		if (witnesses->count == CONV_ARRAY_COUNT(witnesses->entries)) {
			keep_hottest(witnesses);
			coldest = witnesses->entries[witnesses->count - 1];
		}
	}
	keep_hottest(witnesses);
}

struct conv_insn conv_insn_at(const struct conv_image *image, uint64_t link_addr)
{
	const struct conv_code_section *section = conv_image_section_at(image, link_addr);
	if (!section)
		return (struct conv_insn){ .kind = CONV_INSN_INVALID, .length = 1 };
	uint64_t distance = link_addr - section->link_addr;
	return conv_insn_decode(conv_image_machine(image), section->bytes + distance,
				section->size - distance);
}

bool conv_insn_can_reach(struct conv_insn insn, uint64_t link_addr, uint64_t target)
{
	if (insn.kind == CONV_INSN_INVALID || insn.kind == CONV_INSN_PLAIN)
		return false;
	return !insn.has_target || link_addr + (uint64_t)insn.target_distance == target;
}

static bool place_pair(const struct conv_image *image, enum conv_offset_kind kind, uint64_t pair,
		       struct conv_shift shift, uint64_t *first, uint64_t *second)
{
	return conv_image_place(image, kind, conv_shift_offset(shift, conv_pair_first(pair)),
				first) &&
	       conv_image_place(image, kind, conv_shift_offset(shift, conv_pair_second(pair)),
				second);
}

struct conv_fit conv_fit_branches(const struct conv_image *image,
				  const struct conv_witnesses *branches, int64_t distance)
{
	struct conv_fit fit = { .judged = branches->count };
	for (size_t i = 0; i < branches->count && conv_fit_holds(fit); i++) {
		uint64_t source = 0;
		uint64_t target = 0;
		struct conv_insn insn = { .kind = CONV_INSN_INVALID };
		if (place_pair(image, CONV_OFFSETS_IN_FILE, branches->entries[i].key,
			       (struct conv_shift){ .distance = distance }, &source, &target))
			insn = conv_insn_at(image, source);
		if (conv_insn_can_reach(insn, source, target))
			fit.confirmed += insn.has_target;
		else
			fit.impossible++;
	}
	return fit;
}

struct conv_error *conv_fit_hits(const struct conv_image *image, const struct conv_witnesses *hits,
				 int64_t distance, struct conv_fit *ret)
{
	const struct conv_counts no_counts = { 0 };
	CONV_CLEANUP(conv_code_map_deinit) struct conv_code_map code = { 0 };
	CONV_TRY(conv_code_map_init(&code, image, NULL, &no_counts));
	*ret = (struct conv_fit){ .judged = hits->count };
	for (size_t i = 0; i < hits->count; i++) {
		uint64_t link_addr;
		bool is_insn = false;
		if (conv_image_link_addr(image, hits->entries[i].key + (uint64_t)distance,
					 &link_addr)) {
			const struct conv_code_section *section =
				conv_image_section_at(image, link_addr);
			if (section && section->holds_stubs)
				continue;
			CONV_TRY(conv_code_map_has_insn(&code, link_addr, &is_insn));
		}
		ret->impossible += !is_insn;
		/* Where all instructions have one length, any address starts one. */
		ret->confirmed += is_insn && conv_image_machine(image) == CONV_MACHINE_X86_64;
	}
	return NULL;
}

enum {
	/* Fewer broken ranges than this may be stray records. */
	BROKEN_RANGES_MIN = 4,
	RANGE_BYTES_DECODED_MAX = 4096,
	/* Some processors repeat a stack's newest entry, which breaks one range in 15. */
	BROKEN_PERCENT_MIN = 10,
};

/* Counts, by the kind of instruction. */
struct kinds {
	uint64_t taken[CONV_INSN_RETURN + 1];
	uint64_t crossed[CONV_INSN_RETURN + 1]; /* first, by a range that claims to pass it */
	uint64_t ranges;
};

static void judge_range(const struct conv_image *image, uint64_t first, uint64_t last,
			uint64_t count, struct kinds *kinds)
{
	conv_accumulate(&kinds->ranges, count);
	conv_accumulate(&kinds->taken[conv_insn_at(image, last).kind], count);
	for (uint64_t end = CONV_MIN(last, first + RANGE_BYTES_DECODED_MAX); first < end;) {
		struct conv_insn insn = conv_insn_at(image, first);
		if (insn.kind != CONV_INSN_PLAIN && insn.kind != CONV_INSN_CONDITIONAL_JUMP) {
			conv_accumulate(&kinds->crossed[insn.kind], count);
			break;
		}
		first += insn.length;
	}
}

static void count_kinds(const struct conv_image *image, const struct conv_counts *counts,
			struct conv_shift shift, struct kinds *kinds)
{
	const struct conv_extent everywhere = { 0, CONV_OFFSET_EXTERNAL };
	struct conv_witnesses witnesses;
	uint64_t first;
	uint64_t second;
	conv_witnesses_choose(&witnesses, &counts->branches, false, everywhere);
	for (size_t i = 0; i < witnesses.count; i++) {
		struct conv_table_entry branch = witnesses.entries[i];
		if (place_pair(image, counts->offset_kind, branch.key, shift, &first, &second))
			conv_accumulate(&kinds->taken[conv_insn_at(image, first).kind],
					branch.value);
	}
	conv_witnesses_choose(&witnesses, &counts->ranges, false, everywhere);
	for (size_t i = 0; i < witnesses.count; i++) {
		struct conv_table_entry range = witnesses.entries[i];
		if (place_pair(image, counts->offset_kind, range.key, shift, &first, &second))
			judge_range(image, first, second, range.value, kinds);
	}
}

static bool is_crossed_and_never_taken(const struct kinds *kinds, enum conv_insn_kind kind)
{
	return kinds->taken[kind] == 0 && kinds->crossed[kind] >= BROKEN_RANGES_MIN;
}

bool conv_branches_are_filtered(const struct conv_image *image, const struct conv_counts *counts,
				struct conv_shift shift)
{
	struct kinds kinds = { 0 };
	count_kinds(image, counts, shift, &kinds);
	uint64_t all_taken = 0;
	uint64_t broken = counts->backward_ranges;
	for (size_t kind = 0; kind < CONV_ARRAY_COUNT(kinds.taken); kind++) {
		conv_accumulate(&all_taken, kinds.taken[kind]);
		conv_accumulate(&broken, kinds.crossed[kind]);
	}
	/* Branches from other instructions speak of another build, which is judged elsewhere. */
	uint64_t misfits =
		conv_saturating_add(kinds.taken[CONV_INSN_PLAIN], kinds.taken[CONV_INSN_INVALID]);
	if (all_taken == 0 || misfits > all_taken / 10)
		return false;
	bool lacks_jumps = kinds.taken[CONV_INSN_CONDITIONAL_JUMP] == 0 &&
			   kinds.taken[CONV_INSN_DIRECT_JUMP] == 0;
	if (lacks_jumps && broken >= BROKEN_RANGES_MIN && broken >= kinds.ranges / 100)
		return true;
	/* A range that lacks a branch runs backwards, or else crosses it. */
	uint64_t ranges = conv_saturating_add(kinds.ranges, counts->backward_ranges);
	return conv_percent(broken, ranges) >= BROKEN_PERCENT_MIN &&
	       (is_crossed_and_never_taken(&kinds, CONV_INSN_CALL) ||
		is_crossed_and_never_taken(&kinds, CONV_INSN_RETURN) ||
		is_crossed_and_never_taken(&kinds, CONV_INSN_DIRECT_JUMP));
}

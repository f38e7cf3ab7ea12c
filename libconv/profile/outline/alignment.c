/* A Viterbi search: each line takes one of some shifts, and changing the shift has a cost. */
#include "profile/outline/alignment.h"

enum {
	NEAR = 24, /* shifts up to this are always tried */
	TELLING_GAIN = 20,
	TELLING_LINES = 3,
};

/* A neighbouring line often has code too, but seldom calls the same function. */
static const struct conv_shift_rules rules_of_profiles = {
	.worth = { [CONV_MARK_LINE] = 10, [CONV_MARK_DISCRIMINATOR] = 10, [CONV_MARK_CALL] = 20 },
	.cost_of_change = 9,
	.shift_limit = 96,
};

struct search {
	const struct conv_outline_function *function;
	const struct conv_outline *profile;
	const struct conv_outline *binary;
	const struct conv_shift_rules *rules;
	int32_t shifts[CONV_SHIFTS_MAX]; /* the first is 0, and the earlier wins a tie */
	size_t shift_count;
	int64_t scores[CONV_SHIFTS_MAX]; /* of the best path that ends in each */
	/* For each line and shift, the index of the shift that the line before has on that path. */
	CONV_VECTOR(uint8_t) origins;
};

static void search_deinit(struct search *search)
{
	conv_vector_deinit(&search->origins);
}

static bool is_found(const struct search *search, struct conv_mark mark, int32_t shift)
{
	mark.line_offset += (uint32_t)shift;
	return conv_outline_has(search->binary, search->function->guid, mark);
}

static void try_shift(struct search *search, int32_t shift)
{
	for (size_t i = 0; i < search->shift_count; i++) {
		if (search->shifts[i] == shift)
			return;
	}
	if (search->shift_count < search->rules->shift_limit)
		search->shifts[search->shift_count++] = shift;
}

static int32_t last_line(const struct conv_outline_function *function)
{
	uint32_t last = 0;
	conv_vector_for_each(mark, &function->marks)
		last = CONV_MAX(last, mark->line_offset);
	return (int32_t)last;
}

/*
 * Far shifts are suggested by the function's end, and by calls that are no longer where they were.
 */
static struct conv_error *choose_shifts(struct search *search, const struct conv_shifts *hints)
{
	for (int32_t distance = 1; distance <= NEAR; distance++) {
		try_shift(search, distance);
		try_shift(search, -distance);
	}
	const struct conv_outline_function *built =
		conv_outline_find(search->binary, search->function->guid);
	try_shift(search, last_line(built) - last_line(search->function));
	for (size_t i = 0; hints && i < hints->count; i++)
		try_shift(search, hints->items[i]);

	CONV_CLEANUP(conv_table_deinit) struct conv_table line_by_callee = { 0 };
	conv_vector_for_each(mark, &built->marks) {
		if (mark->kind == CONV_MARK_CALL &&
		    !conv_table_set(&line_by_callee, mark->value, mark->line_offset + 1))
			return conv_error_no_memory();
	}
	conv_vector_for_each(mark, &search->function->marks) {
		uint64_t line = conv_table_get(&line_by_callee, mark->value);
		if (mark->kind == CONV_MARK_CALL && line > 0 && !is_found(search, *mark, 0))
			try_shift(search, (int32_t)(line - 1) - (int32_t)mark->line_offset);
	}
	return NULL;
}

static size_t best_path(const struct search *search)
{
	size_t best = 0;
	for (size_t i = 1; i < search->shift_count; i++) {
		if (search->scores[i] > search->scores[best])
			best = i;
	}
	return best;
}

/* Every path either keeps its shift or branches off the best one. */
static bool begin_line(struct search *search)
{
	size_t best = best_path(search);
	int64_t after_change = search->scores[best] - search->rules->cost_of_change;
	for (size_t i = 0; i < search->shift_count; i++) {
		bool changes = after_change > search->scores[i];
		if (changes)
			search->scores[i] = after_change;
		if (!conv_vector_push(&search->origins, (uint8_t)(changes ? best : i)))
			return false;
	}
	return true;
}

static void trace_back(const struct search *search, struct conv_aligned_lines *lines)
{
	size_t path = best_path(search);
	for (size_t i = lines->count; i-- > 0;) {
		lines->items[i].shift = search->shifts[path];
		path = search->origins.items[i * search->shift_count + path];
	}
}

/* What speaks for shifting a run of lines. */
struct evidence {
	int64_t gain;
	size_t lines;
	bool leaves_marks_unfound;
	/* Otherwise the binary may merely have lost code, and the shift lands on what is left. */
	bool explains_new_mark;
};

static void add_evidence(const struct search *search, struct conv_mark mark, int32_t shift,
			 struct evidence *evidence)
{
	bool is_there = is_found(search, mark, shift);
	evidence->gain += search->rules->worth[mark.kind] * (is_there - is_found(search, mark, 0));
	evidence->lines += mark.kind == CONV_MARK_LINE;
	evidence->leaves_marks_unfound |= !is_there;
	mark.line_offset += (uint32_t)shift;
	evidence->explains_new_mark |=
		is_there && !conv_outline_has(search->profile, search->function->guid, mark);
}

/* A run of adjacent lines that moved by one differs only at its ends. */
static bool is_convincing(const struct search *search, const struct evidence *evidence)
{
	const struct conv_outline_function *built =
		conv_outline_find(search->binary, search->function->guid);
	size_t marks = search->function->marks.count;
	bool is_same_size = marks > 1 && marks == built->marks.count;
	bool is_flawless = !evidence->leaves_marks_unfound &&
			   (evidence->lines >= TELLING_LINES || is_same_size);
	return evidence->explains_new_mark && (evidence->gain >= TELLING_GAIN || is_flawless);
}

/* Takes back the shift of each run of lines that has too little to show for it. */
static void settle(const struct search *search, struct conv_aligned_lines *lines)
{
	const struct conv_mark *marks = search->function->marks.items;
	size_t next_mark = 0;
	for (size_t start = 0, end = 0; start < lines->count; start = end) {
		int32_t shift = lines->items[start].shift;
		while (end < lines->count && lines->items[end].shift == shift)
			end++;
		struct evidence evidence = { 0 };
		while (next_mark < search->function->marks.count &&
		       marks[next_mark].line_offset <= lines->items[end - 1].line_offset)
			add_evidence(search, marks[next_mark++], shift, &evidence);
		if (!is_convincing(search, &evidence))
			shift = 0;
		for (size_t i = start; i < end; i++) {
			struct conv_mark mark = { .line_offset = lines->items[i].line_offset,
						  .kind = CONV_MARK_LINE };
			lines->items[i].shift = shift;
			lines->items[i].has_code = is_found(search, mark, shift);
		}
	}
}

static bool is_all_in_place(const struct search *search)
{
	conv_vector_for_each(mark, &search->function->marks) {
		if (!is_found(search, *mark, 0))
			return false;
	}
	return true;
}

struct conv_error *conv_find_shifts(const struct conv_outline_function *function,
				    const struct conv_outline *binary,
				    const struct conv_shift_rules *rules,
				    const struct conv_shifts *hints,
				    struct conv_aligned_lines *lines)
{
	CONV_CLEANUP(search_deinit) struct search search = {
		.function = function, .binary = binary, .rules = rules, .shift_count = 1
	};
	if (!is_all_in_place(&search))
		CONV_TRY(choose_shifts(&search, hints));
	for (size_t i = 1; i < search.shift_count; i++)
		search.scores[i] = -rules->cost_of_change;

	lines->count = 0;
	conv_vector_for_each(mark, &function->marks) {
		struct conv_aligned_line line = { .line_offset = mark->line_offset };
		if (mark->kind == CONV_MARK_LINE &&
		    (!begin_line(&search) || !conv_vector_push(lines, line)))
			return conv_error_no_memory();
		for (size_t i = 0; i < search.shift_count; i++) {
			if (is_found(&search, *mark, search.shifts[i]))
				search.scores[i] += rules->worth[mark->kind];
		}
	}
	trace_back(&search, lines);
	return NULL;
}

struct conv_error *conv_align(const struct conv_outline_function *function,
			      const struct conv_outline *profile, const struct conv_outline *binary,
			      struct conv_aligned_lines *lines)
{
	struct search search = { .function = function,
				 .profile = profile,
				 .binary = binary,
				 .rules = &rules_of_profiles };
	CONV_TRY(conv_find_shifts(function, binary, search.rules, NULL, lines));
	settle(&search, lines);
	return NULL;
}

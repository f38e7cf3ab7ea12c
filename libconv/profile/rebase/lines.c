/*
 * Both functions are sketched as marks, among which the search of outline/alignment.h finds shifts.
 * The discriminators of a line go through the same search, as if each were a line.
 *
 * The builds may be optimized differently, so a mark that is missing proves nothing.
 */
#include "profile/rebase/lines.h"

#include <ctype.h>

#include "profile/outline/alignment.h"

enum {
	SKETCH_GUID = 1,
	HINTS_MAX = 160,
	GAP_MAX = 100,
	/* A line this near to one with code may have lost its own to the optimizer. */
	TEXT_REACH = 16,
	/* Fewer lines may share nothing, though the function is the same. */
	LINES_TO_SHOW_REWRITING = 6,
	REPEATED = 1 << 20,
};

static const double least_likeness = 0.3;

static const struct conv_shift_rules line_rules = {
	.worth = { [CONV_MARK_LINE] = 4,
		   [CONV_MARK_DISCRIMINATOR] = 1,
		   [CONV_MARK_COLUMN] = 6,
		   [CONV_MARK_SPACING] = 4,
		   [CONV_MARK_OPERATION] = 3,
		   [CONV_MARK_CALL] = 16,
		   [CONV_MARK_TEXT] = 30 },
	.cost_of_change = 11,
	.shift_limit = CONV_SHIFTS_MAX,
};

static const struct conv_shift_rules discriminator_rules = {
	.worth = { [CONV_MARK_LINE] = 2,
		   [CONV_MARK_COLUMN] = 3,
		   [CONV_MARK_SPACING] = 4,
		   [CONV_MARK_OPERATION] = 4,
		   [CONV_MARK_CALL] = 16 },
	.cost_of_change = 8,
	.shift_limit = 64,
};

void conv_line_map_deinit(struct conv_line_map *map)
{
	conv_vector_deinit(&map->lines);
	conv_vector_deinit(&map->discriminators);
}

struct places {
	const struct conv_release *release;
	const struct conv_place *items;
	size_t count;
};

struct sketch {
	struct conv_outline outline;
	struct conv_outline_function *function;
	bool failed;
};

static void sketch_deinit(struct sketch *sketch)
{
	conv_outline_deinit(&sketch->outline);
}

static void add_mark(struct sketch *sketch, uint32_t line, enum conv_mark_kind kind, uint64_t value)
{
	sketch->failed |= !conv_outline_add_mark(&sketch->outline, sketch->function,
						 (struct conv_mark){ line, kind, value });
}

static void add_spacings(struct sketch *sketch)
{
	conv_outline_sort_marks(sketch->function);
	for (size_t i = 1, count = sketch->function->marks.count; i < count; i++) {
		struct conv_mark before = sketch->function->marks.items[i - 1];
		struct conv_mark mark = sketch->function->marks.items[i];
		if (mark.kind == CONV_MARK_COLUMN && before.kind == CONV_MARK_COLUMN &&
		    before.value != 0)
			add_mark(sketch, mark.line_offset, CONV_MARK_SPACING,
				 mark.value - before.value);
	}
}

static struct conv_error *finish_sketch(struct sketch *sketch)
{
	conv_outline_sort_marks(sketch->function);
	return sketch->failed ? conv_error_no_memory() : NULL;
}

static struct conv_error *sketch_places(struct sketch *sketch, struct places places,
					bool by_discriminator)
{
	sketch->function = conv_outline_function(&sketch->outline, SKETCH_GUID, "");
	if (!sketch->function)
		return conv_error_no_memory();
	/* Beside others, column 0 tells the prologue. */
	bool has_columns = false;
	for (size_t i = 0; i < places.count; i++)
		has_columns |= places.items[i].column != 0;
	for (size_t i = 0; i < places.count; i++) {
		const struct conv_place *place = &places.items[i];
		struct conv_location location = place->location;
		uint32_t line = by_discriminator ? location.discriminator : location.line_offset;
		add_mark(sketch, line, CONV_MARK_LINE, 0);
		if (has_columns)
			add_mark(sketch, line, CONV_MARK_COLUMN, place->column);
		if (!by_discriminator && location.discriminator != 0)
			add_mark(sketch, line, CONV_MARK_DISCRIMINATOR, location.discriminator);
		if (place->operation != 0)
			add_mark(sketch, line, CONV_MARK_OPERATION, place->operation);
		if (place->callee != 0)
			add_mark(sketch, line, CONV_MARK_CALL,
				 conv_release_find(places.release, place->callee)->stem);
	}
	add_spacings(sketch);
	return finish_sketch(sketch);
}

/* Blanks do not count. 0 for a line with no word, such as a brace, of which there are many. */
static uint64_t hash_text(const char *text)
{
	uint64_t hash = 0;
	bool has_word = false;
	for (; text && *text; text++) {
		has_word |= isalnum((unsigned char)*text) != 0;
		if (!isspace((unsigned char)*text))
			hash = conv_hash_integer(hash + (uint8_t)*text);
	}
	return has_word ? hash : 0;
}

/* Adds the text of the lines within `reach` of one with code. */
static struct conv_error *sketch_text(struct sketch *sketch, const struct conv_source_file *file,
				      uint64_t declaration_line, uint32_t reach)
{
	uint32_t next = 0;
	for (size_t i = 0, count = sketch->function->marks.count; i < count; i++) {
		uint32_t line = sketch->function->marks.items[i].line_offset;
		for (next = CONV_MAX(next, line - CONV_MIN(line, reach)); next <= line + reach;
		     next++) {
			uint64_t hash = hash_text(conv_source_line(file, declaration_line + next));
			if (hash != 0)
				add_mark(sketch, next, CONV_MARK_TEXT, hash);
		}
	}
	return finish_sketch(sketch);
}

static uint64_t kind_key(struct conv_mark mark)
{
	mark.line_offset = 0;
	return conv_mark_key(0, mark);
}

/* Gives each kind of mark its line plus one, or REPEATED. False if out of memory. */
static bool index_marks(const struct sketch *sketch, struct conv_table *lines)
{
	conv_vector_for_each(mark, &sketch->function->marks) {
		uint64_t key = kind_key(*mark);
		if (!conv_table_set(lines, key,
				    conv_table_get(lines, key) ? REPEATED : mark->line_offset + 1))
			return false;
	}
	return true;
}

static int compare_votes(const void *left, const void *right)
{
	const struct conv_table_entry *a = left;
	const struct conv_table_entry *b = right;
	return a->value != b->value ? CONV_COMPARE(b->value, a->value)
				    : CONV_COMPARE(a->key, b->key);
}

/* A mark that each function has just once votes for its shift. */
static struct conv_error *find_hints(const struct sketch *old, const struct sketch *new,
				     struct conv_shifts *hints)
{
	CONV_CLEANUP(conv_table_deinit) struct conv_table old_lines = { 0 };
	CONV_CLEANUP(conv_table_deinit) struct conv_table new_lines = { 0 };
	CONV_CLEANUP(conv_table_deinit) struct conv_table votes = { 0 };
	if (!index_marks(old, &old_lines) || !index_marks(new, &new_lines))
		return conv_error_no_memory();
	conv_vector_for_each(mark, &old->function->marks) {
		uint64_t from = conv_table_get(&old_lines, kind_key(*mark));
		uint64_t to = conv_table_get(&new_lines, kind_key(*mark));
		if (from != REPEATED && to != REPEATED && to != 0 &&
		    !conv_table_add(&votes, to - from, (uint64_t)line_rules.worth[mark->kind]))
			return conv_error_no_memory();
	}
	CONV_AUTO_VECTOR struct conv_table_entries ranking = { 0 };
	if (!conv_table_sorted(&votes, &ranking))
		return conv_error_no_memory();
	conv_vector_sort(&ranking, compare_votes);
	for (size_t i = 0; i < CONV_MIN(ranking.count, (size_t)HINTS_MAX); i++) {
		if (!conv_vector_push(hints, (int32_t)ranking.items[i].key))
			return conv_error_no_memory();
	}
	return NULL;
}

/* An old line, and what speaks for the place that the search gave it. */
struct claim {
	struct conv_anchor anchor;
	size_t first_mark;
	int64_t worth;		/* of the marks that are there, but for its text */
	int64_t support;	/* with its text */
	int64_t support_of_run; /* of all lines around it that have the same shift */
	bool is_telling;	/* a call or its text is there */
	bool is_supported;
};

struct claims CONV_VECTOR_OF(struct claim);

struct comparison {
	const struct conv_shift_rules *rules;
	struct sketch old;
	struct sketch new;
	struct claims claims;	  /* in the end, only those that hold */
	struct conv_table owners; /* of new lines: the index of a claim, plus one */
};

static void comparison_deinit(struct comparison *comparison)
{
	sketch_deinit(&comparison->old);
	sketch_deinit(&comparison->new);
	conv_vector_deinit(&comparison->claims);
	conv_table_deinit(&comparison->owners);
}

static bool is_found(const struct comparison *comparison, struct conv_mark mark, uint32_t line)
{
	mark.line_offset = line;
	return conv_outline_has(&comparison->new.outline, SKETCH_GUID, mark);
}

static int64_t worth_of_code(const struct comparison *comparison, const struct conv_mark *mark)
{
	return mark->kind == CONV_MARK_TEXT ? 0 : comparison->rules->worth[mark->kind];
}

/* What speaks for taking the old line whose marks start at that index to a new line. */
static struct claim claim_for(const struct comparison *comparison, size_t first_mark, uint32_t to)
{
	const struct conv_outline_function *old = comparison->old.function;
	uint32_t from = old->marks.items[first_mark].line_offset;
	struct claim claim = { .anchor = { .from = from, .to = to }, .first_mark = first_mark };
	for (size_t i = first_mark; i < old->marks.count && old->marks.items[i].line_offset == from;
	     i++) {
		const struct conv_mark *mark = &old->marks.items[i];
		if (!is_found(comparison, *mark, to))
			continue;
		claim.worth += worth_of_code(comparison, mark);
		claim.support += comparison->rules->worth[mark->kind];
		claim.is_telling |= mark->kind == CONV_MARK_CALL || mark->kind == CONV_MARK_TEXT;
		claim.is_supported |=
			mark->kind != CONV_MARK_LINE && mark->kind != CONV_MARK_DISCRIMINATOR;
	}
	return claim;
}

static bool make_claims(struct comparison *comparison, const struct conv_aligned_lines *lines)
{
	struct claims *claims = &comparison->claims;
	for (size_t i = 0; i < comparison->old.function->marks.count; i++) {
		if (comparison->old.function->marks.items[i].kind != CONV_MARK_LINE)
			continue;
		const struct conv_aligned_line *line = &lines->items[claims->count];
		if (!conv_vector_push(claims, claim_for(comparison, i,
							line->line_offset + (uint32_t)line->shift)))
			return false;
	}
	return true;
}

static uint32_t shift_of(const struct conv_anchor *anchor)
{
	return anchor->to - anchor->from;
}

static void add_up_runs(struct claims *claims)
{
	for (size_t start = 0, end = 0; start < claims->count; start = end) {
		uint32_t shift = shift_of(&claims->items[start].anchor);
		int64_t sum = 0;
		while (end < claims->count && shift_of(&claims->items[end].anchor) == shift)
			sum += claims->items[end++].support;
		for (size_t i = start; i < end; i++)
			claims->items[i].support_of_run = sum;
	}
}

/*
 * Of two like lines that the optimizer merges, each build may keep another. So a line does not
 * leave neighbours that stay together, unless other code has taken its place.
 */
static void doubt_detours(struct comparison *comparison)
{
	struct claims *claims = &comparison->claims;
	for (size_t start = 0, end = 0; start < claims->count; start = end) {
		uint32_t around = start > 0 ? shift_of(&claims->items[start - 1].anchor) : 0;
		uint32_t shift = shift_of(&claims->items[start].anchor);
		bool is_displaced = false;
		for (; end < claims->count && shift_of(&claims->items[end].anchor) == shift; end++)
			is_displaced |=
				is_found(comparison, (struct conv_mark){ .kind = CONV_MARK_LINE },
					 claims->items[end].anchor.from + around);
		if (is_displaced || shift == around || end == claims->count ||
		    shift_of(&claims->items[end].anchor) != around)
			continue;
		for (size_t i = start; i < end; i++)
			claims->items[i].is_supported = false;
	}
}

static bool is_stronger(const struct claim *a, const struct claim *b)
{
	return a->support != b->support ? a->support > b->support
					: a->support_of_run > b->support_of_run;
}

/* A line that has lost its code is drawn to a twin, which has an owner already. */
static bool settle_rivals(struct comparison *comparison)
{
	struct claims *claims = &comparison->claims;
	for (size_t i = 0; i < claims->count; i++) {
		struct claim *claim = &claims->items[i];
		if (!claim->is_supported)
			continue;
		uint64_t owner = conv_table_get(&comparison->owners, claim->anchor.to);
		struct claim *rival = owner ? &claims->items[owner - 1] : NULL;
		if (rival && !is_stronger(claim, rival)) {
			claim->is_supported = false;
			continue;
		}
		if (rival)
			rival->is_supported = false;
		if (!conv_table_set(&comparison->owners, claim->anchor.to, i + 1))
			return false;
	}
	return true;
}

/* The free new line in [start, end) that is most like the old one, if a single one is. */
static struct claim best_in_gap(const struct comparison *comparison, const struct claim *old,
				uint32_t start, uint32_t end)
{
	struct claim best = { 0 };
	for (uint32_t to = start; to < CONV_MIN(end, start + GAP_MAX); to++) {
		if (!is_found(comparison, (struct conv_mark){ .kind = CONV_MARK_LINE }, to) ||
		    conv_table_get(&comparison->owners, to))
			continue;
		struct claim claim = claim_for(comparison, old->first_mark, to);
		if (claim.support > best.support)
			best = claim;
		else if (claim.support == best.support)
			best.is_supported = false;
	}
	return best;
}

/*
 * One plain line cannot pay for a shift of its own. It gets a second chance between its neighbours,
 * unless they stay together. False if out of memory.
 */
static bool fill_gaps(struct comparison *comparison)
{
	struct claims *claims = &comparison->claims;
	const struct conv_anchor *before = NULL;
	for (size_t i = 0, next = 0; i < claims->count; i++) {
		while (next < i || (next < claims->count && !claims->items[next].is_supported))
			next++;
		const struct conv_anchor *after =
			next < claims->count ? &claims->items[next].anchor : NULL;
		struct claim *claim = &claims->items[i];
		if (!claim->is_supported &&
		    (!after || shift_of(after) != (before ? shift_of(before) : 0))) {
			struct claim best =
				best_in_gap(comparison, claim, before ? before->to + 1 : 0,
					    after ? after->to : UINT32_MAX);
			if (best.is_supported)
				*claim = best;
		}
		if (!claim->is_supported)
			continue;
		if (!conv_table_set(&comparison->owners, claim->anchor.to, i + 1))
			return false;
		before = &claim->anchor;
	}
	return true;
}

static void drop_unsupported(struct claims *claims)
{
	size_t kept = 0;
	conv_vector_for_each(claim, claims) {
		if (claim->is_supported)
			claims->items[kept++] = *claim;
	}
	claims->count = kept;
}

static struct conv_error *compare(struct comparison *comparison)
{
	CONV_AUTO_VECTOR struct conv_shifts hints = { 0 };
	CONV_AUTO_VECTOR struct conv_aligned_lines lines = { 0 };
	CONV_TRY(find_hints(&comparison->old, &comparison->new, &hints));
	CONV_TRY(conv_find_shifts(comparison->old.function, &comparison->new.outline,
				  comparison->rules, &hints, &lines));
	if (!make_claims(comparison, &lines))
		return conv_error_no_memory();
	add_up_runs(&comparison->claims);
	doubt_detours(comparison);
	if (!settle_rivals(comparison) || !fill_gaps(comparison))
		return conv_error_no_memory();
	drop_unsupported(&comparison->claims);
	return NULL;
}

static int64_t worth_of_claims(const struct comparison *comparison)
{
	int64_t sum = 0;
	conv_vector_for_each(claim, &comparison->claims)
		sum += claim->worth;
	return sum;
}

/* A macro has many like parts in one column, so some shift always fits a little better. */
static bool is_clearly_shifted(const struct comparison *comparison)
{
	int64_t in_place = 0;
	conv_vector_for_each(mark, &comparison->old.function->marks) {
		if (is_found(comparison, *mark, mark->line_offset))
			in_place += worth_of_code(comparison, mark);
	}
	int64_t gain = worth_of_claims(comparison) - in_place;
	return gain >= comparison->rules->cost_of_change && gain >= in_place / 8;
}

static bool place_is_above(const void *item, const void *line)
{
	const struct conv_place *place = item;
	return place->location.line_offset < *(const uint32_t *)line;
}

static struct places places_of(const struct conv_release *release,
			       const struct conv_release_function *function)
{
	return (struct places){ release, function->outlined->places.items,
				function->outlined->places.count };
}

static struct places places_on(struct places places, uint32_t line)
{
	uint32_t next_line = line + 1;
	size_t size = sizeof(*places.items);
	size_t start = conv_partition(places.items, places.count, size, place_is_above, &line);
	size_t end = conv_partition(places.items, places.count, size, place_is_above, &next_line);
	return (struct places){ places.release, places.items + start, end - start };
}

static bool has_discriminators(struct places places)
{
	return places.items[places.count - 1].location.discriminator != 0;
}

static struct conv_error *map_discriminators(struct conv_line_map *map, struct places old,
					     struct places new, struct conv_anchor *line)
{
	if (old.count == 0 || new.count == 0 ||
	    !(has_discriminators(old) || has_discriminators(new)))
		return NULL;
	CONV_CLEANUP(comparison_deinit) struct comparison comparison = {
		.rules = &discriminator_rules
	};
	CONV_TRY(sketch_places(&comparison.old, old, true));
	CONV_TRY(sketch_places(&comparison.new, new, true));
	CONV_TRY(compare(&comparison));
	if (!is_clearly_shifted(&comparison))
		return NULL;
	line->first = (uint32_t)map->discriminators.count;
	line->count = (uint32_t)comparison.claims.count;
	conv_vector_for_each(claim, &comparison.claims) {
		if (!conv_vector_push(&map->discriminators, claim->anchor))
			return conv_error_no_memory();
	}
	return NULL;
}

struct extent {
	int64_t worth;
	size_t lines;
};

static struct extent extent_of(const struct comparison *comparison, const struct sketch *sketch)
{
	struct extent extent = { 0 };
	conv_vector_for_each(mark, &sketch->function->marks) {
		extent.worth += worth_of_code(comparison, mark);
		extent.lines += mark->kind == CONV_MARK_LINE;
	}
	return extent;
}

static void judge_likeness(struct conv_line_map *map, const struct comparison *comparison)
{
	struct extent old = extent_of(comparison, &comparison->old);
	struct extent new = extent_of(comparison, &comparison->new);
	int64_t possible = CONV_MIN(old.worth, new.worth);
	map->likeness = possible > 0 ? (double)worth_of_claims(comparison) / (double)possible : 0;
	map->is_rewritten = CONV_MIN(old.lines, new.lines) >= LINES_TO_SHOW_REWRITING &&
			    map->likeness < least_likeness;
}

static struct conv_error *sketch_sources(struct comparison *comparison,
					 const struct conv_line_map *map, struct conv_release *old,
					 struct conv_release *new)
{
	const struct conv_source_file *old_file;
	const struct conv_source_file *new_file;
	CONV_TRY(conv_release_text(old, map->old, &old_file));
	CONV_TRY(conv_release_text(new, map->new, &new_file));
	if (!old_file || !new_file)
		return NULL;
	CONV_TRY(sketch_text(&comparison->old, old_file, map->old->outlined->declaration_line, 0));
	return sketch_text(&comparison->new, new_file, map->new->outlined->declaration_line,
			   TEXT_REACH);
}

struct conv_error *conv_map_lines(struct conv_line_map *map, struct conv_release *old,
				  struct conv_release *new)
{
	struct places old_places = places_of(old, map->old);
	struct places new_places = places_of(new, map->new);
	map->is_identity = map->old->body == map->new->body;
	map->likeness = map->is_identity && old_places.count > 0;
	if (map->is_identity || old_places.count == 0 || new_places.count == 0)
		return NULL;

	CONV_CLEANUP(comparison_deinit) struct comparison comparison = { .rules = &line_rules };
	CONV_TRY(sketch_places(&comparison.old, old_places, false));
	CONV_TRY(sketch_places(&comparison.new, new_places, false));
	CONV_TRY(sketch_sources(&comparison, map, old, new));
	CONV_TRY(compare(&comparison));
	judge_likeness(map, &comparison);
	conv_vector_for_each(claim, &comparison.claims) {
		struct conv_anchor *line = &claim->anchor;
		if (map->is_rewritten && !claim->is_telling)
			continue;
		CONV_TRY(map_discriminators(map, places_on(old_places, line->from),
					    places_on(new_places, line->to), line));
		if (!conv_vector_push(&map->lines, *line))
			return conv_error_no_memory();
	}
	return NULL;
}

static bool anchor_is_before(const void *item, const void *from)
{
	const struct conv_anchor *anchor = item;
	return anchor->from < *(const uint32_t *)from;
}

/*
 * What has no anchor goes with those on both sides, if they agree. The start is an anchor that
 * never moves. `ret` gets the number's own anchor, if it has one.
 */
static enum conv_certainty move_number(const struct conv_anchor *anchors, size_t count,
				       uint32_t *number, const struct conv_anchor **ret)
{
	size_t next = conv_partition(anchors, count, sizeof(*anchors), anchor_is_before, number);
	if (next < count && anchors[next].from == *number) {
		*ret = &anchors[next];
		*number = anchors[next].to;
		return CONV_MATCHED;
	}
	uint32_t shift = next > 0 ? shift_of(&anchors[next - 1]) : 0;
	if (next < count && *number > 0 && shift_of(&anchors[next]) != shift)
		return CONV_UNPLACED;
	*number += shift;
	return CONV_INFERRED;
}

/* A line above the function is of a macro or of another file, and may not have moved with it. */
static enum conv_certainty move_far_line(const struct conv_line_map *map, uint32_t *line)
{
	struct places places = places_of(NULL, map->new);
	uint32_t from = map->old->outlined->declaration_line;
	uint32_t to = map->new->outlined->declaration_line;
	if (places.count > 0 && places_on(places, *line).count > 0)
		return CONV_MATCHED;
	if (from == to)
		return CONV_INFERRED;
	*line = (*line + from - to) & UINT16_MAX;
	return places.count > 0 && places_on(places, *line).count > 0 ? CONV_MATCHED
								      : CONV_UNPLACED;
}

enum conv_certainty conv_move_location(const struct conv_line_map *map,
				       struct conv_location *location)
{
	if (map->is_identity || location->line_offset == CONV_LINE_ZERO)
		return CONV_MATCHED;
	if (location->line_offset > INT16_MAX)
		return move_far_line(map, &location->line_offset);
	const struct conv_anchor *line = NULL;
	enum conv_certainty certainty =
		move_number(map->lines.items, map->lines.count, &location->line_offset, &line);
	if (!line)
		return map->is_rewritten ? CONV_UNPLACED : certainty;
	if (line->count == 0)
		return certainty;
	return move_number(map->discriminators.items + line->first, line->count,
			   &location->discriminator, &line);
}

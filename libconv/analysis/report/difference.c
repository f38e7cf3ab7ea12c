#include "analysis/report/difference.h"

#include <math.h>

#include "analysis/report/names.h"

struct matcher {
	struct conv_difference *difference;
	bool compares_hashes;
	struct conv_strings keys;
	struct conv_buffer hashed;
	struct conv_table function_rows;
	struct conv_table line_rows;
};

void conv_difference_deinit(struct conv_difference *difference)
{
	conv_vector_deinit(&difference->functions);
	conv_vector_deinit(&difference->lines);
}

static void matcher_deinit(struct matcher *matcher)
{
	conv_strings_deinit(&matcher->keys);
	conv_buffer_deinit(&matcher->hashed);
	conv_table_deinit(&matcher->function_rows);
	conv_table_deinit(&matcher->line_rows);
}

/* What a function is called on both sides, or NULL if out of memory. */
static const char *common_key(struct matcher *matcher, const struct conv_hotspots *hotspots,
			      const char *key)
{
	if (matcher->compares_hashes && !hotspots->has_hashed_names)
		key = conv_hash_name(key, strlen(key), &matcher->hashed);
	return matcher->hashed.failed ? NULL
				      : conv_strings_intern(&matcher->keys, key, strlen(key));
}

/* False if out of memory. */
static bool add_count(struct conv_difference_rows *rows, struct conv_table *positions,
		      const char *name, const struct conv_hot_line *place, enum conv_side side)
{
	if (place->count == 0)
		return true;
	uint64_t key = (uint64_t)conv_strings_number(name) << 32 | place->offset;
	uint64_t position = conv_table_get(positions, key);
	if (position == 0) {
		struct conv_difference_row row = { *place, .order = rows->count };
		if (!conv_vector_push(rows, row) || !conv_table_set(positions, key, rows->count))
			return false;
		position = rows->count;
	}
	conv_accumulate(&rows->items[position - 1].counts[side], place->count);
	return true;
}

static struct conv_error *add_side(struct matcher *matcher, const struct conv_hotspots *hotspots,
				   enum conv_side side)
{
	struct conv_difference *difference = matcher->difference;
	conv_vector_for_each(each, &hotspots->functions) {
		const struct conv_hot_function *function = *each;
		const char *name = common_key(matcher, hotspots, function->key);
		struct conv_hot_line whole = { function, .line = function->line,
					       .count = function->self };
		if (!name ||
		    !add_count(&difference->functions, &matcher->function_rows, name, &whole, side))
			return conv_error_no_memory();
		for (size_t i = 0; i < function->line_count; i++) {
			if (!add_count(&difference->lines, &matcher->line_rows, name,
				       &function->lines[i], side))
				return conv_error_no_memory();
		}
	}
	return NULL;
}

static int compare_rows(const void *left, const void *right)
{
	const struct conv_difference_row *a = left;
	const struct conv_difference_row *b = right;
	int order = CONV_COMPARE(fabs(conv_difference_change(b)), fabs(conv_difference_change(a)));
	return order ? order : CONV_COMPARE(a->order, b->order);
}

/* Keeps the rows that changed, and gives the overlap. */
static double rank_rows(struct conv_difference_rows *rows, uint64_t old_total, uint64_t new_total)
{
	const double rounding_error = 1e-12;
	double overlap = 0;
	size_t kept = 0;
	conv_vector_for_each(row, rows) {
		row->percents[CONV_OLD] = conv_percent(row->counts[CONV_OLD], old_total);
		row->percents[CONV_NEW] = conv_percent(row->counts[CONV_NEW], new_total);
		overlap += CONV_MIN(row->percents[CONV_OLD], row->percents[CONV_NEW]);
		if (fabs(conv_difference_change(row)) > rounding_error)
			rows->items[kept++] = *row;
	}
	rows->count = kept;
	conv_vector_sort(rows, compare_rows);
	return kept > 0 ? CONV_MIN(overlap, 100) : 100;
}

struct conv_error *conv_difference_find(struct conv_difference *difference,
					const struct conv_hotspots *old,
					const struct conv_hotspots *new)
{
	CONV_CLEANUP(matcher_deinit) struct matcher matcher = {
		.difference = difference,
		.compares_hashes = old->has_hashed_names || new->has_hashed_names,
	};
	CONV_TRY(add_side(&matcher, new, CONV_NEW));
	CONV_TRY(add_side(&matcher, old, CONV_OLD));
	difference->function_overlap = rank_rows(&difference->functions, old->total, new->total);
	difference->line_overlap = rank_rows(&difference->lines, old->line_total, new->line_total);
	return NULL;
}

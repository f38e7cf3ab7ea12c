#include "check/depth.h"

#include <math.h>

/* In fewer lines, a common factor may only mean that they are all in one loop. */
enum {
	LINES_TO_SHOW_SCALE = 16
};

struct sums {
	double counts;
	double roots;
	uint64_t common_factor;
	uint64_t least_count; /* above 0 */
	uint64_t lines;	      /* that ran */
};

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
	while (b != 0) {
		uint64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

static void add_nodes(const struct conv_profile_nodes *nodes, struct sums *sums)
{
	conv_vector_for_each(node, nodes) {
		conv_vector_for_each(line, &(*node)->lines) {
			if (line->count == 0)
				continue;
			sums->counts += (double)line->count;
			sums->roots += sqrt((double)line->count);
			sums->common_factor =
				greatest_common_divisor(line->count, sums->common_factor);
			sums->least_count = CONV_MIN(sums->least_count, line->count);
			sums->lines++;
		}
		add_nodes(&(*node)->inlinees, sums);
	}
}

static struct sums sums_of(const struct conv_profile *profile)
{
	struct sums sums = { .least_count = UINT64_MAX };
	add_nodes(&profile->functions, &sums);
	return sums;
}

static bool has_count(const struct conv_profile_nodes *nodes, uint64_t count)
{
	conv_vector_for_each(node, nodes) {
		conv_vector_for_each(line, &(*node)->lines) {
			if (line->count == count)
				return true;
		}
		if (has_count(&(*node)->inlinees, count))
			return true;
	}
	return false;
}

/*
 * What a line that was seen once counts, after scaling by a period. Stacks of unequal depth leave
 * no common factor, but there are still lines that full stacks saw once, twice and three times.
 */
static uint64_t scale_of(const struct conv_profile *profile, const struct sums *sums)
{
	if (sums->lines < LINES_TO_SHOW_SCALE)
		return 1;
	bool least_is_unit =
		has_count(&profile->functions, conv_saturating_multiply(sums->least_count, 2)) &&
		has_count(&profile->functions, conv_saturating_multiply(sums->least_count, 3));
	return least_is_unit ? sums->least_count : sums->common_factor;
}

struct conv_depth conv_profile_depth(const struct conv_profile *profile)
{
	struct sums sums = sums_of(profile);
	if (sums.lines == 0)
		return (struct conv_depth){ 0 };
	double root = sums.counts / sums.roots;
	double scale = (double)scale_of(profile, &sums);
	return (struct conv_depth){ sums.counts / scale, root * root / scale };
}

/* The counts that both have, in the unit of `a`. Those of `b` are multiplied by `ratio`. */
static double shared_counts(const struct conv_profile_node *a, const struct conv_profile_node *b,
			    double ratio)
{
	if (!b)
		return 0;
	double shared = 0;
	for (size_t i = 0, j = 0; i < a->lines.count && j < b->lines.count;) {
		const struct conv_profile_line *left = &a->lines.items[i];
		const struct conv_profile_line *right = &b->lines.items[j];
		int order = conv_compare_locations(left->location, right->location);
		if (order == 0)
			shared += CONV_MIN((double)left->count, (double)right->count * ratio);
		i += order <= 0;
		j += order >= 0;
	}
	conv_vector_for_each(inlinee, &a->inlinees) {
		const struct conv_profile_node *twin =
			conv_profile_find_inlinee(b, (*inlinee)->call_site, (*inlinee)->name);
		shared += shared_counts(*inlinee, twin, ratio);
	}
	return shared;
}

double conv_profile_overlap(const struct conv_profile *a, const struct conv_profile *b)
{
	struct sums of_a = sums_of(a);
	struct sums of_b = sums_of(b);
	if (of_a.lines == 0 || of_b.lines == 0)
		return 0;
	double shared = 0;
	conv_vector_for_each(function, &a->functions) {
		const struct conv_profile_node *twin =
			conv_profile_find_function(b, (*function)->name);
		shared += shared_counts(*function, twin, of_a.counts / of_b.counts);
	}
	return CONV_MIN(100 * shared / of_a.counts, 100);
}

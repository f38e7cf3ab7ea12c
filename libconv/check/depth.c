#include "check/depth.h"

#include <math.h>

enum {
	/* In fewer lines, a common factor may only mean that they are all in one loop. */
	LINES_TO_SHOW_SCALE = 16,
	/* A smaller factor divides some counts by chance. */
	PARTIAL_SCALE_MIN = 100,
	MULTIPLES_TO_SHOW_SCALE = 3,
	SMALLEST_KEPT = 32,
};

struct sums {
	double counts;
	double roots;
	uint64_t common_factor;
	uint64_t smallest[SMALLEST_KEPT]; /* distinct counts above 0, rising */
	size_t smallest_count;
	uint64_t lines; /* that ran */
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

static void keep_if_small(struct sums *sums, uint64_t count)
{
	size_t place = sums->smallest_count;
	while (place > 0 && sums->smallest[place - 1] >= count)
		place--;
	if (place == SMALLEST_KEPT || sums->smallest[place] == count)
		return;
	sums->smallest_count = CONV_MIN(sums->smallest_count + 1, (size_t)SMALLEST_KEPT);
	for (size_t i = sums->smallest_count - 1; i > place; i--)
		sums->smallest[i] = sums->smallest[i - 1];
	sums->smallest[place] = count;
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
			keep_if_small(sums, line->count);
			sums->lines++;
		}
		add_nodes(&(*node)->inlinees, sums);
	}
}

static struct sums sums_of(const struct conv_profile *profile)
{
	struct sums sums = { 0 };
	add_nodes(&profile->functions, &sums);
	return sums;
}

static size_t count_multiples(const struct sums *sums, uint64_t factor)
{
	size_t multiples = 0;
	for (size_t i = 0; i < sums->smallest_count; i++)
		multiples += sums->smallest[i] % factor == 0;
	return multiples;
}

/*
 * What a line that was seen once counts, after scaling by a period. Stacks of unequal depth leave
 * no common factor, but the cold lines that only full stacks saw still share one.
 */
static uint64_t scale_of(const struct sums *sums)
{
	if (sums->lines < LINES_TO_SHOW_SCALE)
		return 1;
	uint64_t scale = sums->common_factor;
	size_t most_multiples = MULTIPLES_TO_SHOW_SCALE - 1;
	for (size_t i = 0; i < sums->smallest_count; i++) {
		for (size_t j = 0; j < i; j++) {
			uint64_t factor =
				greatest_common_divisor(sums->smallest[i], sums->smallest[j]);
			if (factor < PARTIAL_SCALE_MIN || factor > sums->smallest[0] ||
			    count_multiples(sums, factor) <= most_multiples)
				continue;
			scale = factor;
			most_multiples = count_multiples(sums, factor);
		}
	}
	return scale;
}

struct conv_depth conv_profile_depth(const struct conv_profile *profile)
{
	struct sums sums = sums_of(profile);
	if (sums.lines == 0)
		return (struct conv_depth){ 0 };
	double root = sums.counts / sums.roots;
	double scale = (double)scale_of(&sums);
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

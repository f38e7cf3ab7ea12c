#include "analysis/check/depth.h"

#include <math.h>

#include "profile/build/estimate.h"

enum {
	/* In fewer lines, a common factor may only mean that they are all in one loop. */
	LINES_TO_SHOW_SCALE = 16,
	MULTIPLES_TO_SHOW_SCALE = 4,
	/* Chance must be as unlikely as so many tosses of a coin. */
	BITS_TO_SHOW_SCALE = 24,
	SMALLEST_KEPT = 32,
	RANGES_IN_STACK_MAX = 63,
	/* So much of an estimate's count is as sure as a count of 1 from branches. */
	ESTIMATE_PER_COUNT = 10,
	/* Even two counts seldom share so large a factor by chance. */
	ESTIMATE_SCALE_MIN = 1000,
};

struct sums {
	double counts;
	double roots;
	uint64_t smallest[SMALLEST_KEPT]; /* distinct counts above 0, rising */
	size_t smallest_count;
	uint64_t lines;	  /* that ran */
	uint64_t divisor; /* of the lines' and entries' counts */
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
		sums->divisor = greatest_common_divisor((*node)->head_count, sums->divisor);
		conv_vector_for_each(line, &(*node)->lines) {
			if (line->count == 0)
				continue;
			sums->counts += (double)line->count;
			sums->roots += sqrt((double)line->count);
			keep_if_small(sums, line->count);
			sums->lines++;
			sums->divisor = greatest_common_divisor(line->count, sums->divisor);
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

/* How unlikely it is, in bits, that so many of the tries succeed, if each does once in `odds`. */
static double surprise(size_t successes, size_t tries, double odds)
{
	double bits = 0;
	for (size_t i = 0; i < successes; i++)
		bits += log2(odds * (double)(i + 1) / (double)(tries - i));
	return bits;
}

/* Loops of fixed length make some counts multiples of others, so a minority shows nothing. */
static double evidence_for_factor(const struct sums *sums, uint64_t factor)
{
	size_t multiples = 0;
	for (size_t i = 0; i < sums->smallest_count; i++)
		multiples += sums->smallest[i] % factor == 0;
	if (multiples < MULTIPLES_TO_SHOW_SCALE || multiples <= sums->smallest_count / 2)
		return 0;
	/* The factor was taken from one of them. */
	return surprise(multiples, sums->smallest_count, (double)factor) - log2((double)factor);
}

/*
 * A stack shares the period among its ranges. If the least count is that of one stack with so many
 * `ranges`, the next ones are those of shorter stacks: the same period divided by less.
 */
static double evidence_for_stacks(const struct sums *sums, unsigned ranges)
{
	double least = (double)sums->smallest[0];
	double period = (least + 0.5) * ranges;
	size_t tries = 0;
	size_t quotients = 0;
	for (size_t i = 1; i < sums->smallest_count && (double)sums->smallest[i] < 2 * least; i++) {
		double count = (double)sums->smallest[i] + 0.5;
		tries++;
		quotients += fabs(period / round(period / count) - count) < 1.5;
	}
	if (quotients < MULTIPLES_TO_SHOW_SCALE)
		return 0;
	return surprise(quotients, tries, least / (1.5 * ranges)) - log2(RANGES_IN_STACK_MAX);
}

/* What a line that was seen once counts, if the counts show beyond doubt that they were scaled. */
static uint64_t scale_of(const struct sums *sums)
{
	for (unsigned ranges = 2; ranges <= RANGES_IN_STACK_MAX; ranges++) {
		if (evidence_for_stacks(sums, ranges) > BITS_TO_SHOW_SCALE)
			return sums->smallest[0];
	}
	uint64_t scale = 1;
	double best = BITS_TO_SHOW_SCALE;
	for (size_t i = 0; i < sums->smallest_count; i++) {
		for (size_t j = 0; j < i; j++) {
			uint64_t factor =
				greatest_common_divisor(sums->smallest[i], sums->smallest[j]);
			double evidence = evidence_for_factor(sums, factor);
			if (factor <= sums->smallest[0] && evidence > best) {
				scale = factor;
				best = evidence;
			}
		}
	}
	return scale;
}

struct conv_depth conv_profile_depth(const struct conv_profile *profile, bool may_be_scaled)
{
	struct sums sums = sums_of(profile);
	if (sums.lines == 0)
		return (struct conv_depth){ 0 };
	uint64_t scale = may_be_scaled && sums.lines >= LINES_TO_SHOW_SCALE ? scale_of(&sums) : 1;
	/* All counts of an estimate are multiples of its period, however few they are. */
	if (may_be_scaled && scale == 1 && sums.divisor >= ESTIMATE_SCALE_MIN &&
	    conv_samples_of_estimate(profile, 1) > 0)
		scale = sums.divisor;
	double samples = conv_samples_of_estimate(profile, scale);
	double unit = (double)scale * (samples > 0 ? ESTIMATE_PER_COUNT : 1);
	double root = sums.counts / sums.roots;
	return (struct conv_depth){ sums.counts / unit, root * root / unit, samples };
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

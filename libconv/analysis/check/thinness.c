/*
 * The share of a recording that lies in code seen only a few times estimates the share of a further
 * run that lies in code not seen at all, as in Good and Turing's estimate of unseen species. Unlike
 * a comparison of halves, it can be taken from a counts file.
 */
#include "analysis/check/thinness.h"

#include <math.h>

enum {
	THIN_MAX = 3,
	/* Code seen more often than this is no better placed, and must not hide the rest. */
	HOT_MIN = 100,
	/*
	 * So much of the surplus counts all the same. At the default limit it excuses 20 KiB of
	 * thin code, which fits the first cache wherever it lies.
	 */
	SURPLUS_MAX = 512 * 1024,
	CACHE_LINE_SIZE = 64,
	/* The ranges in one of the hardware's stacks. */
	RANGES_MIN = 7,
	RANGES_USUAL = 31,
	RANGES_MAX = 63,
};

/*
 * What one pass has added to a scaled count. A period is shared among a stack's ranges, so this is
 * the least count, unless periods vary or everything was seen often. Its mean shows in the one
 * branch that each stack has more than it has ranges.
 */
static double unit_of_ranges(const struct conv_binary_flow *binary, uint64_t sightings)
{
	double samples = fmax(1, (double)binary->summary->kept);
	double ranges = (double)conv_table_total(&binary->counts->ranges);
	double period = ranges / fmax(1, samples - (double)sightings);
	double mean = ((double)conv_table_total(&binary->counts->branches) - ranges) / samples;
	mean = fmin(fmax(mean, period / RANGES_USUAL), period / RANGES_MIN);
	double least = mean;
	conv_vector_for_each(run, &binary->flow.runs)
		least = fmin(least, (double)run->count);
	return least + 1 > period / RANGES_MAX ? least : mean;
}

/* A sampled address stands for its cache line. */
static struct conv_run line_around(struct conv_run hit)
{
	uint64_t start = hit.start - hit.start % CACHE_LINE_SIZE;
	return (struct conv_run){ start, conv_saturating_add(start, CACHE_LINE_SIZE), hit.count };
}

struct conv_error *conv_measure_thinness(const struct conv_binary_flow *binary, bool is_scaled,
					 uint64_t sightings, struct conv_thinness *ret)
{
	bool has_ranges = binary->summary->evidence == CONV_FROM_BRANCHES;
	CONV_AUTO_VECTOR struct conv_runs runs = { 0 };
	conv_vector_for_each(run, &binary->flow.runs) {
		if (!conv_vector_push(&runs, has_ranges ? *run : line_around(*run)))
			return conv_error_no_memory();
	}
	double unit = fmax(1, is_scaled && has_ranges ? unit_of_ranges(binary, sightings)
						      : (double)binary->mean_period);
	CONV_TRY(conv_runs_flatten(&runs));

	/* Scouting shows code once, however seldom it runs, so there the first time says nothing.
	 */
	double scouted = has_ranges && sightings > 0;
	double surplus = 0;
	*ret = (struct conv_thinness){ 0 };
	conv_vector_for_each(run, &runs) {
		if (run->count == 0)
			continue;
		double times = fmax(1, round((double)run->count / unit)) - scouted;
		double size = (double)(run->end - run->start);
		ret->thin += times <= THIN_MAX ? size * times : 0;
		ret->all += size * fmin(times, HOT_MIN);
		surplus += size * fmax(0, times - HOT_MIN);
	}
	ret->all += fmin(surplus, SURPLUS_MAX);
	return NULL;
}

double conv_length_for_thinness(double percent, double wanted)
{
	/* In a large program the share falls about with the root of the number of samples. */
	return percent / wanted * (percent / wanted);
}

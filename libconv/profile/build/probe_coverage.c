#include "profile/build/probe_coverage.h"

#include "binary/debuginfo/detail.h"

#define FINDING "%s: %.1f%% of the counts are in code without pseudo probes, such as %s"
#define REMEDY "compile it with -fpseudo-probe-for-profiling too, or give {use_dwarf_correlation}"

/* In percent. */
enum {
	NOTABLE = 5,
	MOST = 50
};

struct coverage {
	const struct conv_image *image;
	struct conv_debuginfo *debuginfo;
	const struct conv_function_set *sampled;
	const struct conv_probes *probes;

	uint64_t all;
	uint64_t without_probes;
	uint64_t hottest_count; /* of one such run */
	const char *hottest_function;
};

static bool has_probes(const struct conv_probes *probes, const struct conv_function_range *range)
{
	size_t first = conv_probe_from(probes, range->start);
	return first < probes->by_address.count &&
	       probes->by_address.items[first].link_addr < range->end;
}

static struct conv_error *add_run(struct coverage *coverage, const struct conv_run *run)
{
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(coverage->debuginfo, run->start, &range));
	conv_accumulate(&coverage->all, run->count);
	if (!range || !conv_table_get(&coverage->sampled->present, range->function->number) ||
	    has_probes(coverage->probes, range))
		return NULL;
	const char *producer;
	CONV_TRY(conv_debuginfo_producer_at(coverage->debuginfo, run->start, &producer));
	if (!*producer || !conv_producer_is_llvm(conv_producer_named(coverage->image, producer)))
		return NULL;
	conv_accumulate(&coverage->without_probes, run->count);
	if (run->count > coverage->hottest_count) {
		coverage->hottest_count = run->count;
		coverage->hottest_function = range->function->name;
	}
	return NULL;
}

struct conv_error *
conv_check_probe_coverage(const struct conv_image *image, struct conv_debuginfo *debuginfo,
			  const struct conv_function_set *sampled, const struct conv_probes *probes,
			  const struct conv_runs *runs, const struct conv_log *log, double *percent)
{
	struct coverage coverage = {
		.image = image, .debuginfo = debuginfo, .sampled = sampled, .probes = probes
	};
	conv_vector_for_each(run, runs)
		CONV_TRY(add_run(&coverage, run));
	double share = conv_percent(coverage.without_probes, coverage.all);
	*percent = share;
	if (share > MOST)
		return conv_error_create(CONV_THIN_DEBUG_INFO, FINDING "; " REMEDY,
					 conv_image_path(image), share, coverage.hottest_function);
	if (share >= NOTABLE)
		conv_warn(log, CONV_THIN_DEBUG_INFO, FINDING ", and are left out; " REMEDY,
			  conv_image_path(image), share, coverage.hottest_function);
	return NULL;
}

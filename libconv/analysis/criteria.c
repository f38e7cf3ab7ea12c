#include "analysis/criteria.h"

#include "session/session.h"

/* clang takes the code with the last hundredth of all counts for not hot. */
#define TRIFLE 0.01

#define SPELLED(value) #value
#define LIMIT(value, text) .default_limit = (value), .help = text " (default " SPELLED(value) ")"

const struct conv_criterion conv_criteria[CONV_CRITERION_COUNT] = {
	[CONV_CRITERION_SAMPLES] = {
		.name = "samples",
		.meaning = "samples are in the binary",
		.option = "min-samples",
		LIMIT(CONV_SAMPLES_MIN, "samples in the binary"),
		.is_minimum = true,
		.code = CONV_WEAK_PROFILE,
	},
	[CONV_CRITERION_SUM] = {
		.name = "counts",
		.meaning = "is the sum of the line counts",
		.option = "min-counts",
		LIMIT(15000, "sum of the line counts"),
		.is_minimum = true,
		.code = CONV_WEAK_PROFILE,
	},
	[CONV_CRITERION_DEPTH] = {
		.name = "depth",
		.meaning = "is the count of a typical line",
		.option = "min-depth",
		LIMIT(10, "count of a typical line"),
		.is_minimum = true,
		.code = CONV_WEAK_PROFILE,
	},
	[CONV_CRITERION_AGREEMENT] = {
		.name = "agreement",
		.meaning = "of the counts are common to both halves of the samples",
		.option = "min-agreement",
		LIMIT(70, "between the halves of a recording"),
		.is_minimum = true,
		.is_percentage = true,
		.code = CONV_WEAK_PROFILE,
	},
	[CONV_CRITERION_UNBALANCED] = {
		.name = "unbalanced",
		.meaning = "of the calls are seen to return but not to be made",
		.option = "max-unbalanced",
		LIMIT(3, "returns that no call accounts for"),
		.is_percentage = true,
		.code = CONV_WEAK_PROFILE,
		.remedy = "the samples favour some places; record again with `hwpgo record`, or sample "
			  "on taken branches with a prime period",
	},
	[CONV_CRITERION_LOST] = {
		.name = "lost",
		.meaning = "of the program's samples are not in the profile",
		.option = "max-lost",
		LIMIT(25, "samples of the program that were lost"),
		.is_percentage = true,
		.code = CONV_LOST_DATA,
	},
	[CONV_CRITERION_WITHOUT_LINES] = {
		.name = "without_lines",
		.meaning = "of the samples are in code without debug info",
		.option = "max-without-lines",
		LIMIT(25, "samples in code without debug info"),
		.is_percentage = true,
		.code = CONV_THIN_DEBUG_INFO,
		.remedy = "compile the code that `hwpgo convert` names with ",
	},
	[CONV_CRITERION_STALE] = {
		.name = "stale",
		.meaning = "of the counts do not fit the binary",
		.option = "max-stale",
		LIMIT(5, "counts that do not fit the binary"),
		.is_percentage = true,
		.code = CONV_WRONG_BUILD,
		.remedy = "record this build and convert again, or carry the profile over with `hwpgo rebase`",
	},
	[CONV_CRITERION_LAYOUT] = {
		.name = "layout",
		.meaning = "of what ran was seen at most 3 times",
		.option = "max-thin",
		LIMIT(4, "code seen too seldom for layout"),
		.is_percentage = true,
		.code = CONV_WEAK_PROFILE,
	},
	[CONV_CRITERION_READABLE] = {
		.name = "readable",
		.meaning = "of the warnings say that the compiler cannot read the file as it is",
		.code = CONV_UNSUPPORTED,
		.remedy = "save the profile as they say",
	},
};

void conv_consider_binary(struct conv_finding *finding, const char *binary, double faulty,
			  double own, double all)
{
	if (faulty > TRIFLE * all && own < all && 100 * faulty / own > finding->value)
		*finding = (struct conv_finding){ 100 * faulty / own, binary };
}

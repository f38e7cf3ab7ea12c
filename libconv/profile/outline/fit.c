#include "profile/outline/fit.h"

#include "profile/name_table.h"
#include "profile/outline/alignment.h"
#include "profile/outline/renames.h"

/* An optimizer can leave nothing of most lines of a shorter function. */
enum {
	LINES_TO_SHOW_CHANGE = 6
};

struct judge {
	const struct conv_profile *profile;
	const struct conv_outline *outline;
	const struct conv_outline *binary;
	struct conv_misfit *verdicts;	 /* by function number; shares are counts until the end */
	struct conv_misfit *unreachable; /* likewise, as a function may be so in some places only */
	struct conv_table shifted_lines;
	struct conv_aligned_lines lines;
};

static void judge_deinit(struct judge *judge)
{
	conv_table_deinit(&judge->shifted_lines);
	conv_vector_deinit(&judge->lines);
}

void conv_fit_deinit(struct conv_fit *fit)
{
	conv_vector_deinit(&fit->misfits);
	conv_vector_deinit(&fit->functions);
}

const char *conv_fault_name(enum conv_fault fault)
{
	static const char *const names[CONV_FAULT_COUNT] = {
		[CONV_FAULT_NONE] = "none",	  [CONV_FAULT_MISSING] = "missing",
		[CONV_FAULT_RENAMED] = "renamed", [CONV_FAULT_SHIFTED] = "shifted",
		[CONV_FAULT_CHANGED] = "changed", [CONV_FAULT_UNREACHABLE] = "unreachable",
	};
	return names[fault];
}

static uint64_t line_key(const struct conv_outline_function *function, uint32_t line_offset)
{
	return (uint64_t)function->number << 32 | line_offset;
}

static bool has_new_line(const struct judge *judge, uint64_t guid)
{
	conv_vector_for_each(mark, &conv_outline_find(judge->binary, guid)->marks) {
		if (mark->kind == CONV_MARK_LINE && !conv_outline_has(judge->outline, guid, *mark))
			return true;
	}
	return false;
}

static struct conv_error *judge_lines(struct judge *judge,
				      const struct conv_outline_function *function,
				      struct conv_misfit *verdict)
{
	CONV_TRY(conv_align(function, judge->outline, judge->binary, &judge->lines));
	size_t with_code = 0;
	conv_vector_for_each(line, &judge->lines) {
		with_code += line->has_code;
		if (line->shift == 0)
			continue;
		if (!conv_table_set(&judge->shifted_lines, line_key(function, line->line_offset),
				    1))
			return conv_error_no_memory();
		if (verdict->fault == CONV_FAULT_NONE) {
			verdict->fault = CONV_FAULT_SHIFTED;
			verdict->first_shifted_line = line->line_offset;
			verdict->shift = line->shift;
		}
	}
	if (judge->lines.count >= LINES_TO_SHOW_CHANGE && with_code < judge->lines.count / 2 &&
	    has_new_line(judge, function->guid))
		verdict->fault = CONV_FAULT_CHANGED;
	return NULL;
}

static bool has_other_checksum(const struct judge *judge,
			       const struct conv_outline_function *function,
			       const struct conv_outline_function *built)
{
	if (built->marks.count == 0 || built->marks.items[0].kind != CONV_MARK_CHECKSUM)
		return false;
	conv_vector_for_each(mark, &function->marks) {
		if (conv_outline_has(judge->binary, function->guid, *mark))
			return false;
	}
	return function->marks.count > 0;
}

/* Unless a profile says that its hashes are of unique names, clang hashes them without suffix. */
static bool is_out_of_reach(const struct conv_profile *profile,
			    const struct conv_outline_function *built)
{
	return profile->hashed_names && !profile->hashed_unique_names &&
	       strstr(built->name, CONV_UNIQUE_SUFFIX);
}

/* `successor` may be NULL. */
static struct conv_error *judge_function(struct judge *judge,
					 const struct conv_outline_function *function,
					 const struct conv_outline_function *successor)
{
	struct conv_misfit *verdict = &judge->verdicts[function->number];
	const struct conv_outline_function *built =
		conv_outline_find(judge->binary, function->guid);
	verdict->name = built ? built->name : function->name;
	judge->unreachable[function->number] =
		(struct conv_misfit){ .name = verdict->name, .fault = CONV_FAULT_UNREACHABLE };
	if (!built) {
		verdict->fault = successor ? CONV_FAULT_RENAMED : CONV_FAULT_MISSING;
		verdict->new_name = successor ? successor->name : NULL;
	} else if (is_out_of_reach(judge->profile, built)) {
		verdict->fault = CONV_FAULT_MISSING;
	} else if (judge->profile->probe_based) {
		if (has_other_checksum(judge, function, built))
			verdict->fault = CONV_FAULT_CHANGED;
	} else if (built->marks.count > 0) {
		return judge_lines(judge, function, verdict);
	}
	return NULL;
}

/* The verdict that makes the compiler miss this line, or NULL. */
static struct conv_misfit *fault_at(const struct judge *judge,
				    const struct conv_outline_function *function,
				    struct conv_location location)
{
	struct conv_misfit *verdict = &judge->verdicts[function->number];
	if (verdict->fault == CONV_FAULT_SHIFTED &&
	    !conv_table_get(&judge->shifted_lines, line_key(function, location.line_offset)))
		return NULL;
	return verdict->fault == CONV_FAULT_NONE ? NULL : verdict;
}

static const struct conv_outline_function *function_of(const struct judge *judge,
						       const struct conv_profile_node *node)
{
	return conv_outline_find(judge->outline,
				 conv_profile_name_hash(judge->profile, node->name));
}

/* The compiler finds an inlinee through its callers, so the outermost fault is to blame. */
static void weigh(struct judge *judge, const struct conv_profile_node *node,
		  struct conv_misfit *outer, struct conv_function_fit *sum)
{
	const struct conv_outline_function *function = function_of(judge, node);
	conv_vector_for_each(line, &node->lines) {
		sum->counts += (double)line->count;
		struct conv_misfit *culprit =
			outer ? outer : fault_at(judge, function, line->location);
		if (culprit)
			culprit->share += (double)line->count;
		if (culprit && culprit->fault != CONV_FAULT_UNREACHABLE)
			sum->outdated += (double)line->count;
	}
	conv_vector_for_each(inlinee, &node->inlinees) {
		struct conv_misfit *culprit =
			outer ? outer : fault_at(judge, function, (*inlinee)->call_site);
		struct conv_misfit *callee =
			&judge->unreachable[function_of(judge, *inlinee)->number];
		if (!culprit && !judge->profile->gcov_version &&
		    !((*inlinee)->attributes & CONV_COPIED_INTO_BASE) &&
		    conv_is_late_call(judge->verdicts[function->number].name, callee->name))
			culprit = callee;
		weigh(judge, *inlinee, culprit, sum);
	}
}

static struct conv_error *weigh_function(struct judge *judge, const struct conv_profile_node *node,
					 struct conv_fit *fit)
{
	const struct conv_outline_function *function = function_of(judge, node);
	struct conv_misfit *unreachable = &judge->unreachable[function->number];
	/* The blocks that call it have the same counts, so nothing is lost with these. */
	bool is_for_gcc = judge->profile->gcov_version != 0;
	if (!is_for_gcc && conv_is_machine_outlined(unreachable->name))
		return NULL;
	const char *new_name = judge->verdicts[function->number].new_name;
	struct conv_function_fit sum = { .guid = new_name ? conv_name_hash(new_name)
							  : function->guid };
	const struct conv_outline_function *built =
		conv_outline_find(judge->binary, function->guid);
	bool may_be_passed_over =
		built && built->shares_name && !conv_profile_find_line(node, CONV_ROLL_CALL);
	bool is_found = is_for_gcc || (conv_is_looked_up(unreachable->name) && !may_be_passed_over);
	weigh(judge, node, is_found ? NULL : unreachable, &sum);
	fit->all_counts += sum.counts;
	return conv_vector_push(&fit->functions, sum) ? NULL : conv_error_no_memory();
}

static int compare_misfits(const void *left, const void *right)
{
	const struct conv_misfit *a = left;
	const struct conv_misfit *b = right;
	if (a->share != b->share)
		return CONV_COMPARE(b->share, a->share);
	int order = strcmp(a->name, b->name);
	return order ? order : CONV_COMPARE(a->fault, b->fault);
}

static struct conv_error *list_misfits(const struct conv_misfit *verdicts, size_t count,
				       struct conv_fit *fit)
{
	for (size_t i = 0; i < count; i++) {
		struct conv_misfit misfit = verdicts[i];
		if (misfit.share == 0)
			continue;
		misfit.share = 100 * misfit.share / fit->all_counts;
		fit->shares[misfit.fault] += misfit.share;
		fit->stale = CONV_MIN(fit->stale + misfit.share, 100);
		if (!conv_vector_push(&fit->misfits, misfit))
			return conv_error_no_memory();
	}
	conv_vector_sort(&fit->misfits, compare_misfits);
	return NULL;
}

struct conv_error *conv_measure_fit(const struct conv_profile *profile,
				    const struct conv_outline *outline,
				    const struct conv_outline *binary, struct conv_fit *fit)
{
	size_t count = outline->functions.count;
	CONV_AUTO_FREE struct conv_misfit *verdicts = calloc(2 * count + 1, sizeof(*verdicts));
	CONV_AUTO_FREE const struct conv_outline_function **successors =
		(const struct conv_outline_function **)calloc(count + 1, sizeof(*successors));
	if (!verdicts || !successors)
		return conv_error_no_memory();
	CONV_TRY(conv_find_renames(outline, binary, successors));

	CONV_CLEANUP(judge_deinit) struct judge judge = {
		.profile = profile,
		.outline = outline,
		.binary = binary,
		.verdicts = verdicts,
		.unreachable = verdicts + count,
	};
	for (size_t i = 0; i < count; i++)
		CONV_TRY(judge_function(&judge, outline->functions.items[i], successors[i]));
	conv_vector_for_each(function, &profile->functions)
		CONV_TRY(weigh_function(&judge, *function, fit));
	return list_misfits(verdicts, 2 * count, fit);
}

struct conv_function_fit conv_fit_within(const struct conv_fit *fit,
					 const struct conv_outline *binary)
{
	struct conv_function_fit sum = { 0 };
	conv_vector_for_each(function, &fit->functions) {
		if (!conv_outline_find(binary, function->guid))
			continue;
		sum.counts += function->counts;
		sum.outdated += function->outdated;
	}
	return sum;
}

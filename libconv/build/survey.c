#include "build/survey.h"

#include <stdio.h>

struct surveyor {
	struct conv_code_map *code;
	struct conv_debuginfo *debuginfo;
	struct conv_survey *survey;
	struct conv_table verdicts;
	struct conv_table undescribed; /* counts by the index of their symbol */
};

static void surveyor_deinit(struct surveyor *surveyor)
{
	conv_table_deinit(&surveyor->verdicts);
	conv_table_deinit(&surveyor->undescribed);
}

static void note_unknown_bytes(struct surveyor *surveyor, const struct conv_run *run)
{
	const struct conv_code_map *code = surveyor->code;
	uint64_t before = run->start - 1;
	size_t next = conv_vector_partition(&code->unknown, conv_address_is_at_most, &before);
	if (next == code->unknown.count || code->unknown.items[next] >= run->end)
		return;
	if (surveyor->survey->over_unknown_bytes == 0)
		surveyor->survey->unknown_link_addr = code->unknown.items[next];
	conv_accumulate(&surveyor->survey->over_unknown_bytes, run->count);
}

static struct conv_error *note_undescribed(struct surveyor *surveyor, const struct conv_run *run)
{
	conv_accumulate(&surveyor->survey->without_debug_info, run->count);
	size_t after = conv_image_symbol_from(surveyor->code->image, run->start + 1);
	if (after == 0 || conv_table_add(&surveyor->undescribed, after - 1, run->count))
		return NULL;
	return conv_error_no_memory();
}

static struct conv_error *note_debug_info(struct surveyor *surveyor, const struct conv_run *run)
{
	const struct conv_function_range *range = NULL;
	enum conv_detail detail = CONV_DETAIL_ENOUGH;
	if (surveyor->debuginfo) {
		CONV_TRY(conv_debuginfo_range_at(surveyor->debuginfo, run->start, &range));
		CONV_TRY(conv_debuginfo_detail_at(surveyor->debuginfo, run->start,
						  &surveyor->verdicts, &detail));
	}
	if (range || detail == CONV_DETAIL_LINES_ONLY)
		conv_accumulate(&surveyor->survey->by_detail[detail], run->count);
	return range ? NULL : note_undescribed(surveyor, run);
}

static int compare_by_falling_count(const void *left, const void *right)
{
	const struct conv_table_entry *a = left;
	const struct conv_table_entry *b = right;
	return a->value != b->value ? CONV_COMPARE(b->value, a->value)
				    : CONV_COMPARE(a->key, b->key);
}

static struct conv_error *name_hottest_symbols(struct surveyor *surveyor)
{
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	if (!conv_table_sorted(&surveyor->undescribed, &entries))
		return conv_error_no_memory();
	conv_vector_sort(&entries, compare_by_falling_count);

	const struct conv_symbols *symbols = conv_image_symbols(surveyor->code->image);
	surveyor->survey->symbol_count = entries.count;
	for (size_t i = 0; i < CONV_MIN(entries.count, (size_t)CONV_SYMBOLS_NAMED); i++) {
		struct conv_symbol_share *share = &surveyor->survey->symbols[i];
		share->count = entries.items[i].value;
		(void)snprintf(share->name, sizeof(share->name), "%s",
			       symbols->items[entries.items[i].key].name);
	}
	return NULL;
}

struct conv_error *conv_survey_runs(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				    const struct conv_runs *runs, struct conv_survey *survey)
{
	CONV_CLEANUP(surveyor_deinit) struct surveyor surveyor = { .code = code,
								   .debuginfo = debuginfo,
								   .survey = survey };
	conv_vector_sort(&code->unknown, conv_compare_addresses);
	conv_vector_for_each(run, runs) {
		note_unknown_bytes(&surveyor, run);
		CONV_TRY(note_debug_info(&surveyor, run));
	}
	return name_hottest_symbols(&surveyor);
}

#include "profile/build/coverage.h"

#include <stdio.h>

struct gauge {
	struct conv_code_map *code;
	struct conv_debuginfo *debuginfo;
	struct conv_coverage *coverage;
	struct conv_table verdicts;
	uint64_t by_compiler[CONV_DETAIL_COUNT][CONV_PRODUCER_COUNT];
	struct conv_table undescribed; /* counts by the index of their symbol */
};

static void gauge_deinit(struct gauge *gauge)
{
	conv_table_deinit(&gauge->verdicts);
	conv_table_deinit(&gauge->undescribed);
}

static void note_unknown_bytes(struct gauge *gauge, const struct conv_run *run)
{
	const struct conv_code_map *code = gauge->code;
	uint64_t before = run->start - 1;
	size_t next = conv_vector_partition(&code->unknown, conv_address_is_at_most, &before);
	if (next == code->unknown.count || code->unknown.items[next] >= run->end)
		return;
	if (gauge->coverage->over_unknown_bytes == 0)
		gauge->coverage->unknown_link_addr = code->unknown.items[next];
	conv_accumulate(&gauge->coverage->over_unknown_bytes, run->count);
}

static struct conv_error *note_undescribed(struct gauge *gauge, const struct conv_run *run)
{
	conv_accumulate(&gauge->coverage->without_debug_info, run->count);
	const struct conv_image *image = gauge->code->image;
	size_t after = conv_image_symbol_from(image, run->start + 1);
	if (after == 0)
		return NULL;
	/* Beyond the symbol's end lies code whose own symbol was stripped. */
	const struct conv_symbol *symbol = &conv_image_symbols(image)->items[after - 1];
	bool is_beyond = symbol->function_size > 0 &&
			 run->start - symbol->link_addr >= symbol->function_size;
	if (is_beyond || conv_table_add(&gauge->undescribed, after - 1, run->count))
		return NULL;
	return conv_error_no_memory();
}

static struct conv_error *note_debug_info(struct gauge *gauge, const struct conv_run *run)
{
	const struct conv_function_range *range = NULL;
	enum conv_detail detail = CONV_DETAIL_ENOUGH;
	if (gauge->debuginfo) {
		CONV_TRY(conv_debuginfo_range_at(gauge->debuginfo, run->start, &range));
		CONV_TRY(conv_debuginfo_detail_at(gauge->debuginfo, run->start, &gauge->verdicts,
						  &detail));
	}
	if (range || detail == CONV_DETAIL_LINES_ONLY) {
		conv_accumulate(&gauge->coverage->by_detail[detail], run->count);
		enum conv_producer_kind compiler =
			conv_debuginfo_compiler_at(gauge->debuginfo, run->start);
		conv_accumulate(&gauge->by_compiler[detail][compiler], run->count);
	}
	bool is_counted = range && (detail != CONV_DETAIL_LINES_ONLY ||
				    !conv_debuginfo_leaves_out_bare_code(gauge->debuginfo));
	return is_counted ? NULL : note_undescribed(gauge, run);
}

static void name_compilers(const struct gauge *gauge)
{
	struct conv_coverage *coverage = gauge->coverage;
	coverage->likely_compiler = conv_image_producer(gauge->code->image);
	for (size_t detail = 0; detail < CONV_DETAIL_COUNT; detail++) {
		const uint64_t *counts = gauge->by_compiler[detail];
		for (enum conv_producer_kind kind = 0; kind < CONV_PRODUCER_COUNT; kind++) {
			if (counts[kind] > counts[coverage->compilers[detail]])
				coverage->compilers[detail] = kind;
		}
	}
}

static int compare_by_falling_count(const void *left, const void *right)
{
	const struct conv_table_entry *a = left;
	const struct conv_table_entry *b = right;
	return a->value != b->value ? CONV_COMPARE(b->value, a->value)
				    : CONV_COMPARE(a->key, b->key);
}

static struct conv_error *name_hottest_symbols(struct gauge *gauge)
{
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	if (!conv_table_sorted(&gauge->undescribed, &entries))
		return conv_error_no_memory();
	conv_vector_sort(&entries, compare_by_falling_count);

	const struct conv_symbols *symbols = conv_image_symbols(gauge->code->image);
	gauge->coverage->symbol_count = entries.count;
	for (size_t i = 0; i < CONV_MIN(entries.count, (size_t)CONV_SYMBOLS_NAMED); i++) {
		struct conv_symbol_share *share = &gauge->coverage->symbols[i];
		share->count = entries.items[i].value;
		(void)snprintf(share->name, sizeof(share->name), "%s",
			       symbols->items[entries.items[i].key].name);
	}
	return NULL;
}

struct conv_error *conv_measure_coverage(struct conv_code_map *code,
					 struct conv_debuginfo *debuginfo,
					 const struct conv_runs *runs,
					 struct conv_coverage *coverage)
{
	CONV_CLEANUP(gauge_deinit) struct gauge gauge = { .code = code,
							  .debuginfo = debuginfo,
							  .coverage = coverage };
	conv_vector_sort(&code->unknown, conv_compare_addresses);
	conv_vector_for_each(run, runs) {
		note_unknown_bytes(&gauge, run);
		CONV_TRY(note_debug_info(&gauge, run));
	}
	name_compilers(&gauge);
	return name_hottest_symbols(&gauge);
}

/* jit-PID.dump: names each sample after the code that was at its address at its time. */
#include "base/host/clock.h"
#include "base/table.h"
#include "jit/dump_records.h"
#include "jit/formats.h"

/* Some runtimes log code just after it starts to run. More early samples mean another clock. */
enum {
	EARLY_PERCENT_MAX = 1
};

/* In `moved`, until the load is met. No name lies at this offset. */
enum {
	NOT_YET_LOADED = 1
};

struct dump {
	struct conv_jit_reading *reading;
	struct conv_jit_records first_record;
	struct conv_jit_overlay overlay;
	struct conv_table moved; /* code index to name offset, for code that moves under a sample */
	uint64_t earliest_time;
	uint64_t latest_time;
	bool is_out_of_order;
	size_t hits_named; /* when going by time */
};

static void dump_deinit(struct dump *dump)
{
	conv_jit_overlay_deinit(&dump->overlay);
	conv_table_deinit(&dump->moved);
}

static struct conv_error *prescan(struct dump *dump)
{
	struct conv_jit_records records = dump->first_record;
	dump->first_record.log = NULL;
	dump->earliest_time = UINT64_MAX;
	struct conv_jit_record record;
	while (conv_jit_records_next(&records, &record)) {
		dump->reading->regions++;
		dump->is_out_of_order |= record.time < dump->latest_time;
		dump->earliest_time = CONV_MIN(dump->earliest_time, record.time);
		dump->latest_time = CONV_MAX(dump->latest_time, record.time);
		if (record.is_move && conv_jit_overlay_is_sampled(&dump->overlay, record.region) &&
		    !conv_table_set(&dump->moved, record.code_index, NOT_YET_LOADED))
			return conv_error_no_memory();
	}
	return NULL;
}

/* Gives a move the name from its load. */
static bool next_named(struct dump *dump, struct conv_jit_records *records,
		       struct conv_jit_record *record)
{
	if (!conv_jit_records_next(records, record))
		return false;
	uint64_t loaded = conv_table_get(&dump->moved, record->code_index);
	if (record->is_move)
		record->region.name_offset = loaded == NOT_YET_LOADED ? 0 : loaded;
	else if (loaded)
		conv_table_slot(&dump->moved, record->code_index)->value =
			record->region.name_offset;
	return true;
}

static void name_hits_until(struct dump *dump, uint64_t time)
{
	struct conv_jit_hits *hits = dump->reading->hits;
	for (; dump->hits_named < hits->count; dump->hits_named++) {
		struct conv_jit_hit *hit = &hits->items[dump->hits_named];
		if (hit->time_ns >= time)
			return;
		hit->name_offset = conv_jit_overlay_top(&dump->overlay, hit->runtime_addr);
	}
}

static void lay_at_its_time(struct dump *dump, const struct conv_jit_record *record)
{
	name_hits_until(dump, record->time);
	conv_jit_overlay_lay(&dump->overlay, record->region);
}

static int compare_records(const void *left, const void *right)
{
	const struct conv_jit_record *a = left;
	const struct conv_jit_record *b = right;
	return a->time != b->time ? CONV_COMPARE(a->time, b->time)
				  : CONV_COMPARE(a->offset, b->offset);
}

/* Threads may write records out of order. Only then are any kept, to be sorted. */
static struct conv_error *name_by_time(struct dump *dump)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct conv_jit_record) kept = { 0 };
	struct conv_jit_records records = dump->first_record;
	struct conv_jit_record record;
	while (next_named(dump, &records, &record)) {
		if (!dump->is_out_of_order)
			lay_at_its_time(dump, &record);
		else if (conv_jit_overlay_is_sampled(&dump->overlay, record.region) &&
			 !conv_vector_push(&kept, record))
			return conv_error_no_memory();
	}
	conv_vector_sort(&kept, compare_records);
	conv_vector_for_each(sorted, &kept)
		lay_at_its_time(dump, sorted);
	name_hits_until(dump, UINT64_MAX);
	return NULL;
}

static void name_by_order(struct dump *dump)
{
	struct conv_jit_records records = dump->first_record;
	struct conv_jit_record record;
	while (next_named(dump, &records, &record))
		conv_jit_overlay_lay(&dump->overlay, record.region);
	conv_jit_overlay_name(&dump->overlay, dump->reading->hits);
}

/* The file does not name its clock. One that is behind shows in records older than the file. */
static bool may_share_clock(const struct dump *dump)
{
	const struct conv_jit_reading *reading = dump->reading;
	uint64_t first_sample = reading->hits->items[0].time_ns;
	if (dump->first_record.counts_cycles || conv_vector_last(reading->hits)->time_ns == 0)
		return false;
	if (reading->begun_ns == 0)
		return dump->latest_time >= first_sample;
	return conv_saturating_add(dump->earliest_time, CONV_MILLISECOND_NS) >= reading->begun_ns;
}

/* A clock that is ahead shows in code that runs before it is loaded. */
static bool code_runs_too_early(const struct dump *dump)
{
	uint64_t covered = 0;
	uint64_t early = 0;
	conv_vector_for_each(hit, dump->reading->hits) {
		/* A child may have put code of its own where its parent later did. */
		if (hit->generations > 0 && hit->time_ns >= dump->earliest_time &&
		    !hit->name_offset)
			continue;
		if (conv_jit_overlay_top(&dump->overlay, hit->runtime_addr)) {
			conv_accumulate(&covered, hit->samples);
			conv_accumulate(&early, hit->name_offset ? 0 : hit->samples);
		}
	}
	return conv_percent(early, covered) > EARLY_PERCENT_MAX;
}

static int compare_times(const void *left, const void *right)
{
	const struct conv_jit_hit *a = left;
	const struct conv_jit_hit *b = right;
	return CONV_COMPARE(a->time_ns, b->time_ns);
}

struct conv_error *conv_jit_read_dump(struct conv_jit_reading *reading)
{
	CONV_CLEANUP(dump_deinit) struct dump dump = { .reading = reading };
	if (reading->hits->count == 0 ||
	    !conv_jit_records_start(&dump.first_record, &reading->file))
		return NULL;
	CONV_TRY(conv_jit_overlay_init(&dump.overlay, reading->hits));
	CONV_TRY(prescan(&dump));
	conv_vector_sort(reading->hits, compare_times);
	if (may_share_clock(&dump)) {
		CONV_TRY(name_by_time(&dump));
		reading->is_by_time = !code_runs_too_early(&dump);
	}
	if (!reading->is_by_time)
		name_by_order(&dump);
	return NULL;
}

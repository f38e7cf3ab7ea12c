#include "binary/debuginfo/spans.h"

struct owners CONV_VECTOR_OF(size_t);

int conv_compare_spans(const void *left, const void *right)
{
	const struct conv_span *a = left;
	const struct conv_span *b = right;
	if (a->start != b->start)
		return CONV_COMPARE(a->start, b->start);
	return CONV_COMPARE(a->owner, b->owner);
}

static bool span_starts_by(const void *item, const void *link_addr)
{
	const struct conv_span *span = item;
	return span->start <= *(const uint64_t *)link_addr;
}

/* `after` spans start by the address. */
static const struct conv_span *span_over(const struct conv_spans *map, size_t after,
					 uint64_t link_addr)
{
	return after > 0 && link_addr < map->items[after - 1].end ? &map->items[after - 1] : NULL;
}

const struct conv_span *conv_spans_find(const struct conv_spans *map, uint64_t link_addr)
{
	return span_over(map, conv_vector_partition(map, span_starts_by, &link_addr), link_addr);
}

const struct conv_span *conv_spans_find_from(const struct conv_spans *map, uint64_t link_addr,
					     size_t *guess)
{
	size_t after = conv_vector_partition_from(map, span_starts_by, &link_addr, guess);
	return span_over(map, after, link_addr);
}

/*
 * A map under construction. It has a slot for every address where a span could start, numbered
 * from 1, and a Fenwick tree that finds the last slot in use up to a given one.
 */
struct slots {
	struct conv_spans *spans;
	size_t *last_used;
};

static bool create_slots(const struct conv_spans *ranges, struct conv_spans *spans)
{
	spans->items = calloc(2 * ranges->count, sizeof(*spans->items));
	if (!spans->items)
		return false;
	spans->capacity = 2 * ranges->count;
	conv_vector_for_each(range, ranges) {
		spans->items[spans->count++].start = range->start;
		spans->items[spans->count++].start = range->end;
	}
	conv_vector_sort(spans, conv_compare_spans);
	return true;
}

static size_t slot_of(const struct slots *slots, uint64_t link_addr)
{
	return conv_vector_partition(slots->spans, span_starts_by, &link_addr);
}

static void use_slot(struct slots *slots, struct conv_span span)
{
	size_t slot = slot_of(slots, span.start);
	slots->spans->items[slot - 1] = span;
	for (size_t node = slot; node <= slots->spans->count; node += node & -node)
		slots->last_used[node] = CONV_MAX(slots->last_used[node], slot);
}

static struct conv_span *last_span_by(const struct slots *slots, uint64_t link_addr)
{
	size_t last = 0;
	for (size_t node = slot_of(slots, link_addr); node > 0; node -= node & -node)
		last = CONV_MAX(last, slots->last_used[node]);
	return last > 0 ? &slots->spans->items[last - 1] : NULL;
}

/* gcc's ranges do not always nest. Cutting only the span at the start resolves them as LLVM does.
 */
static void cut_in(struct slots *slots, struct conv_span range)
{
	struct conv_span *outer = last_span_by(slots, range.start);
	if (outer && range.start < outer->end) {
		if (range.end < outer->end)
			use_slot(slots, (struct conv_span){ range.end, outer->end, outer->owner });
		outer->end = range.start;
	}
	use_slot(slots, range);
}

bool conv_spans_map_innermost(const struct conv_spans *ranges, struct conv_spans *map)
{
	if (ranges->count == 0)
		return true;
	if (!create_slots(ranges, map))
		return false;
	CONV_AUTO_FREE size_t *last_used = calloc(map->count + 1, sizeof(*last_used));
	if (!last_used)
		return false;
	struct slots slots = { map, last_used };
	conv_vector_for_each(range, ranges)
		cut_in(&slots, *range);

	size_t kept = 0;
	conv_vector_for_each(span, map) {
		if (span->end > span->start)
			map->items[kept++] = *span;
	}
	map->count = kept;
	return true;
}

struct edge {
	uint64_t link_addr;
	size_t owner;
	bool opens;
};

struct edges CONV_VECTOR_OF(struct edge);

/* Many units may describe one inline function. This order adds and removes them at the back. */
static int compare_edges(const void *left, const void *right)
{
	const struct edge *a = left;
	const struct edge *b = right;
	if (a->link_addr != b->link_addr)
		return CONV_COMPARE(a->link_addr, b->link_addr);
	if (a->opens != b->opens)
		return CONV_COMPARE(a->opens, b->opens);
	return a->opens ? CONV_COMPARE(a->owner, b->owner) : CONV_COMPARE(b->owner, a->owner);
}

static bool owner_is_before(const void *item, const void *key)
{
	return *(const size_t *)item < *(const size_t *)key;
}

static bool is_open(const struct owners *open, size_t owner)
{
	size_t index = conv_vector_partition(open, owner_is_before, &owner);
	return index < open->count && open->items[index] == owner;
}

static bool cross_edge(struct owners *open, const struct edge *edge)
{
	size_t index = conv_vector_partition(open, owner_is_before, &edge->owner);
	if (edge->opens)
		return conv_vector_insert(open, index, edge->owner);
	if (index < open->count) {
		open->count--;
		memmove(&open->items[index], &open->items[index + 1],
			(open->count - index) * sizeof(*open->items));
	}
	return true;
}

static bool extend_map(struct conv_spans *map, const struct owners *open, bool sticky,
		       uint64_t start, uint64_t end)
{
	if (sticky && map->count > 0 && conv_vector_last(map)->end == start &&
	    is_open(open, conv_vector_last(map)->owner)) {
		conv_vector_last(map)->end = end;
		return true;
	}
	return conv_vector_push(map, (struct conv_span){ start, end, open->items[0] });
}

bool conv_spans_map_lowest(const struct conv_spans *ranges, bool sticky, struct conv_spans *map)
{
	CONV_AUTO_VECTOR struct edges edges = { 0 };
	conv_vector_for_each(range, ranges) {
		if (!conv_vector_push(&edges, (struct edge){ range->start, range->owner, true }) ||
		    !conv_vector_push(&edges, (struct edge){ range->end, range->owner, false }))
			return false;
	}
	conv_vector_sort(&edges, compare_edges);

	CONV_AUTO_VECTOR struct owners open = { 0 };
	uint64_t previous = 0;
	conv_vector_for_each(edge, &edges) {
		if (open.count > 0 && previous < edge->link_addr &&
		    !extend_map(map, &open, sticky, previous, edge->link_addr))
			return false;
		if (!cross_edge(&open, edge))
			return false;
		previous = edge->link_addr;
	}
	return true;
}

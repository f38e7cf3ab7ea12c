#include "trace/order.h"

#include "trace/copy.h"

/*
 * Where no marker ends a round, its size does: soon if the recorder seems to write none, else only
 * far beyond any real buffers.
 */
#define UNMARKED_ROUND_SIZE ((size_t)16 << 20)
#define MARKED_ROUND_SIZE ((size_t)1 << 30)

void conv_order_deinit(struct conv_order *order)
{
	conv_vector_deinit(&order->held);
	conv_arena_deinit(&order->this_round);
	conv_arena_deinit(&order->last_round);
}

static struct conv_error *read_round(struct conv_order *order, bool *is_last)
{
	struct conv_event_copier copier = { .arena = &order->this_round };
	while (copier.size < (order->has_markers ? MARKED_ROUND_SIZE : UNMARKED_ROUND_SIZE)) {
		struct conv_event event;
		CONV_TRY(conv_trace_next(order->trace, &event));
		*is_last = event.kind == CONV_EVENT_END;
		order->has_markers |= event.kind == CONV_EVENT_ROUND;
		if (event.kind == CONV_EVENT_END || event.kind == CONV_EVENT_ROUND)
			break;

		struct conv_held_event held = { .event = conv_event_copy(&copier, event) };
		if (event.kind != CONV_EVENT_BUILD_ID)
			held.moment = event.moment;
		if (copier.out_of_memory || !conv_vector_push(&order->held, held))
			return conv_error_no_memory();
		if (conv_moment_compare(held.moment, order->newest) > 0)
			order->newest = held.moment;
	}
	return NULL;
}

static void forget_released(struct conv_order *order)
{
	order->held.count -= order->released;
	if (order->held.count > 0)
		memmove(order->held.items, order->held.items + order->released,
			order->held.count * sizeof(*order->held.items));
	order->released = 0;
	conv_arena_deinit(&order->last_round);
	order->last_round = order->this_round;
	order->this_round = (struct conv_arena){ 0 };
}

static int compare_held(const void *left, const void *right)
{
	const struct conv_held_event *a = left;
	const struct conv_held_event *b = right;
	return conv_moment_compare(a->moment, b->moment);
}

static bool is_due(const void *item, const void *limit)
{
	const struct conv_held_event *held = item;
	return conv_moment_compare(held->moment, *(const struct conv_moment *)limit) <= 0;
}

struct conv_error *conv_order_next(struct conv_order *order, struct conv_event_batch *batch)
{
	forget_released(order);
	/* After one more round, every buffer has been read past all that is held now. */
	struct conv_moment limit = order->newest;
	CONV_TRY(read_round(order, &batch->is_last));

	conv_vector_sort(&order->held, compare_held);
	order->released = batch->is_last ? order->held.count
					 : conv_vector_partition(&order->held, is_due, &limit);
	batch->events = order->held.items;
	batch->count = order->released;
	return NULL;
}

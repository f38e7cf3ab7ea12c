#include "trace/sep/events.h"

#include <inttypes.h>
#include <stdio.h>

/* In a .tb6, offsets count from the start of the section. */
enum {
	TB6_HEAD_SIZE = 16,
	TB6_NAME_OFFSET = 0x00,
	TB6_COUNTER_OFFSET = 0x24,
	TB6_PERIOD = 0x38,
	TB6_EVENT_SIZE = 64,
	TB6_COUNTER_EVENT_ID = 0x04,
	TB6_NAME_MAX = 1024,
};

/* In a .tb7, records of registers follow each event. */
enum {
	TB7_FIXED_SIZE = 0x00,
	TB7_REGISTER_COUNT = 0x08,
	TB7_PERIOD = 0x10,
	TB7_NAME = 0x18,
	TB7_SMALLEST_FIXED_SIZE = 0x20,
	TB7_REGISTER_SIZE = 32,
};

static struct conv_error *add_event(struct conv_trace *trace, struct conv_table *triggers,
				    uint32_t key, struct conv_trigger trigger)
{
	if (!trigger.name || !*trigger.name)
		return NULL;
	CONV_TRY(conv_trace_add_trigger(trace, trigger));
	if (!conv_table_set(triggers, key, trace->info.triggers.count))
		return conv_error_no_memory();
	return NULL;
}

struct conv_error *conv_sep_event_add_unnamed(struct conv_trace *trace, struct conv_table *triggers,
					      uint32_t key)
{
	char name[32];
	snprintf(name, sizeof(name), "[event-%" PRIu32 "]", key);
	return add_event(trace, triggers, key, (struct conv_trigger){ .name = name });
}

/* Samples carry the id that is in the event's counter record, which is not always its position. */
static struct conv_error *read_tb6_events(struct conv_trace *trace, struct conv_cursor section,
					  struct conv_table *triggers)
{
	struct conv_cursor records = conv_cursor_at(section, TB6_HEAD_SIZE);
	for (uint32_t count = conv_sep_u32(section, 0); count > 0; count--) {
		struct conv_cursor record = conv_cursor_split(&records, TB6_EVENT_SIZE);
		if (record.overrun)
			break;
		struct conv_cursor name =
			conv_cursor_at(section, conv_sep_u32(record, TB6_NAME_OFFSET));
		name.left = CONV_MIN(name.left, (size_t)TB6_NAME_MAX);
		struct conv_cursor counter =
			conv_cursor_at(section, conv_sep_u32(record, TB6_COUNTER_OFFSET));
		conv_cursor_take(&counter, TB6_COUNTER_EVENT_ID);
		uint32_t id = conv_cursor_u32(&counter);
		struct conv_trigger trigger = {
			.name = conv_cursor_string(&name),
			.period = conv_sep_u32(record, TB6_PERIOD),
		};
		if (!counter.overrun)
			CONV_TRY(add_event(trace, triggers, id, trigger));
	}
	return NULL;
}

/* Samples carry the event's position. */
static struct conv_error *read_tb7_events(struct conv_sep_file *file, struct conv_cursor section,
					  struct conv_table *triggers)
{
	size_t count = CONV_MIN(file->events.record_count, section.left / TB7_SMALLEST_FIXED_SIZE);
	CONV_AUTO_FREE struct conv_trigger *events = calloc(count + 1, sizeof(*events));
	if (!events)
		return conv_error_no_memory();
	for (size_t i = 0; i < count; i++) {
		struct conv_cursor record =
			conv_cursor_split(&section, conv_sep_u32(section, TB7_FIXED_SIZE));
		if (record.left < TB7_SMALLEST_FIXED_SIZE)
			break;
		events[i].period = conv_sep_u64(record, TB7_PERIOD);
		CONV_TRY(conv_sep_text_request(file, conv_sep_u64(record, TB7_NAME),
					       &events[i].name));
		conv_cursor_take_array(&section, conv_sep_u32(record, TB7_REGISTER_COUNT),
				       TB7_REGISTER_SIZE);
	}
	CONV_TRY(conv_sep_texts_fetch(file));
	for (size_t i = 0; i < count; i++)
		CONV_TRY(add_event(file->trace, triggers, (uint32_t)i, events[i]));
	return NULL;
}

struct conv_error *conv_sep_events_read(struct conv_sep_file *file, struct conv_table *triggers)
{
	struct conv_cursor section;
	CONV_TRY(conv_sep_section_peek(file, file->events, &section));
	return file->is_tb7 ? read_tb7_events(file, section, triggers)
			    : read_tb6_events(file->trace, section, triggers);
}

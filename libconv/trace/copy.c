#include "trace/copy.h"

static void *copy_bytes(struct conv_event_copier *copier, const void *bytes, size_t size)
{
	if (!bytes || size == 0)
		return NULL;
	void *copy = conv_arena_allocate(copier->arena, size);
	if (!copy) {
		copier->out_of_memory = true;
		return NULL;
	}
	copier->size += size;
	return memcpy(copy, bytes, size);
}

static const char *copy_text(struct conv_event_copier *copier, const char *text)
{
	return text ? copy_bytes(copier, text, strlen(text) + 1) : NULL;
}

const struct conv_event *conv_event_copy(struct conv_event_copier *copier, struct conv_event event)
{
	event.name = copy_text(copier, event.name);
	if (event.kind == CONV_EVENT_SAMPLE) {
		struct conv_sample *sample = &event.sample;
		sample->branches = copy_bytes(copier, sample->branches,
					      sample->branch_count * sizeof(*sample->branches));
		sample->call_chain = copy_bytes(copier, sample->call_chain,
						sample->call_chain_length * sizeof(uint64_t));
	} else if (event.kind == CONV_EVENT_MAP || event.kind == CONV_EVENT_BUILD_ID) {
		struct conv_map *map = &event.map;
		map->path = copy_text(copier, map->path);
		map->build_id = copy_bytes(copier, map->build_id, sizeof(*map->build_id));
	}
	return copy_bytes(copier, &event, sizeof(event));
}

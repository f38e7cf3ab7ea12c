#include "trace/script/build_ids.h"

#include <inttypes.h>

#include "base/names.h"
#include "trace/script/records.h"

void conv_script_build_ids_deinit(struct conv_script_build_ids *ids)
{
	conv_vector_deinit(&ids->all);
	conv_table_deinit(&ids->index_by_place);
}

/* Above all addresses of user space, and below the kernel's. */
static uint64_t place_of(const struct conv_build_id *id)
{
	uint64_t hash = id->size;
	for (size_t i = 0; i < id->size; i++)
		hash = conv_hash_integer(hash + id->bytes[i]) + hash;
	return UINT64_C(1) << 62 | conv_hash_integer(hash) % (UINT64_C(1) << 30) << 32;
}

static bool read_qualifier(struct conv_scan *scan, struct conv_build_id *id)
{
	return conv_scan_build_id(scan, id) && id->size > 0 && conv_scan_literal(scan, ":0x");
}

bool conv_script_qualified_address(struct conv_scan *scan, uint64_t *runtime_addr)
{
	struct conv_scan rest = *scan;
	struct conv_build_id id;
	uint64_t link_addr;
	if (!read_qualifier(&rest, &id) || !conv_scan_hex(&rest, &link_addr))
		return false;
	*scan = rest;
	*runtime_addr = place_of(&id) + CONV_MIN(link_addr, UINT32_MAX);
	return true;
}

const char *conv_script_qualifier_start(struct conv_scan line, const char *prefix)
{
	if (prefix == line.next || prefix[-1] != ':')
		return prefix;
	const char *start = prefix - 1;
	while (start > line.next && conv_scan_digits[(uint8_t)start[-1]])
		start--;
	struct conv_build_id id;
	return read_qualifier(&(struct conv_scan){ start, line.end }, &id) ? start : prefix;
}

static struct conv_error *add(struct conv_script_build_ids *ids, const struct conv_lines *lines,
			      struct conv_build_id id)
{
	uint64_t place = place_of(&id);
	uint64_t known = conv_table_get(&ids->index_by_place, place);
	if (known == 0)
		return conv_vector_push(&ids->all, id) &&
				       conv_table_set(&ids->index_by_place, place, ids->all.count)
			       ? NULL
			       : conv_error_no_memory();
	const struct conv_build_id *other = &ids->all.items[known - 1];
	if (conv_build_id_matches(other, &id))
		return NULL;
	return conv_error_create(CONV_LIMIT,
				 "%s: line %" PRIu64
				 ": the build ids %s and %s have the same hash; "
				 "give their samples in separate files",
				 lines->stream->name, lines->number,
				 conv_build_id_format(other).hex, conv_build_id_format(&id).hex);
}

struct conv_error *conv_script_build_ids_find(struct conv_script_build_ids *ids,
					      struct conv_stream *stream)
{
	struct conv_lines lines = { .stream = stream };
	for (;;) {
		CONV_TRY(conv_lines_next(&lines));
		if (lines.is_past_end || conv_script_record_find(lines.text))
			return NULL;
		for (struct conv_scan rest = lines.text; conv_scan_past(&rest, ":0x");) {
			struct conv_scan word = { conv_script_qualifier_start(
							  lines.text, rest.next - strlen("0x")),
						  rest.end };
			struct conv_build_id id;
			if (read_qualifier(&word, &id))
				CONV_TRY(add(ids, &lines, id));
		}
	}
}

bool conv_script_build_ids_next(struct conv_script_build_ids *ids, struct conv_event *event)
{
	if (ids->all.count == 0 || ids->mappings_given > ids->all.count)
		return false;
	size_t index = ids->mappings_given++;
	const struct conv_build_id *id = index < ids->all.count ? &ids->all.items[index] : NULL;
	*event = (struct conv_event){ .kind = CONV_EVENT_MAP, .pid = CONV_PID_KERNEL };
	event->map = (struct conv_map){
		.runtime_addr = id ? place_of(id) : 0,
		.size = UINT32_MAX,
		.executable = true,
		.path = CONV_LINKED_PATH,
		.build_id = id,
	};
	return true;
}

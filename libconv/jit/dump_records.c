#include "jit/dump_records.h"

#include <inttypes.h>

enum {
	MAGIC = 0x4a695444,
	NEWEST_VERSION = 2, /* the specification says 1; some writers give its own revision */
	FILE_HEADER_SIZE = 40,
	FLAGS_OFFSET = 32,
	FLAG_ARCH_TIMESTAMP = 1,
	RECORD_HEADER_SIZE = 16,
	CODE_LOAD = 0,
	CODE_MOVE = 1,
};

static uint32_t read_u32(const struct conv_jit_records *records, struct conv_cursor *bytes)
{
	uint32_t value = conv_cursor_u32(bytes);
	return records->is_swapped ? __builtin_bswap32(value) : value;
}

static uint64_t read_u64(const struct conv_jit_records *records, struct conv_cursor *bytes)
{
	uint64_t value = conv_cursor_u64(bytes);
	return records->is_swapped ? __builtin_bswap64(value) : value;
}

bool conv_jit_records_start(struct conv_jit_records *records, struct conv_jit_file *file)
{
	*records = (struct conv_jit_records){ .file = file, .log = file->log };
	struct conv_cursor header = conv_jit_file_peek(file, 0);
	struct conv_cursor flags = conv_cursor_at(header, FLAGS_OFFSET);
	uint32_t magic = conv_cursor_u32(&header);
	records->is_swapped = __builtin_bswap32(magic) == MAGIC;
	uint32_t version = read_u32(records, &header);
	records->offset = read_u32(records, &header);
	records->counts_cycles = read_u64(records, &flags) & FLAG_ARCH_TIMESTAMP;
	if ((magic == MAGIC || records->is_swapped) && version <= NEWEST_VERSION &&
	    records->offset >= FILE_HEADER_SIZE && records->offset <= file->size)
		return true;
	conv_warn(file->log, CONV_WRONG_KIND,
		  "%s: no jitdump header of version 1 or 2 at offset 0, so it names nothing; "
		  "check that this is the runtime's jit-PID.dump, and whole",
		  file->path);
	return false;
}

/* `body` is the start of a record of `size` bytes. Returns whether its parts fit in that size. */
static bool read_placement(const struct conv_jit_records *records, struct conv_cursor body,
			   uint32_t size, struct conv_jit_record *record)
{
	const uint8_t *start = body.next;
	conv_cursor_take(&body, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid and vma */
	if (record->is_move)
		conv_cursor_u64(&body); /* the old address */
	record->region.runtime_addr = read_u64(records, &body);
	record->region.size = read_u64(records, &body);
	record->code_index = read_u64(records, &body);
	if (body.overrun || record->is_move)
		return !body.overrun;

	uint64_t name_start = RECORD_HEADER_SIZE + (uint64_t)(body.next - start);
	record->region.name_offset = record->offset + name_start;
	return strnlen((const char *)body.next, body.left) < size - name_start;
}

static void warn_of_end(const struct conv_jit_records *records, bool is_cut)
{
	conv_warn(records->log, is_cut ? CONV_TRUNCATED : CONV_DAMAGED,
		  "%s: the record at offset %#" PRIx64 " %s, so later code has no names; "
		  "copy the file again once the program has finished",
		  records->file->path, records->offset, is_cut ? "is cut short" : "is damaged");
}

bool conv_jit_records_next(struct conv_jit_records *records, struct conv_jit_record *record)
{
	while (records->offset < records->file->size) {
		struct conv_cursor bytes = conv_jit_file_peek(records->file, records->offset);
		uint32_t kind = read_u32(records, &bytes);
		uint32_t size = read_u32(records, &bytes);
		*record = (struct conv_jit_record){
			.offset = records->offset,
			.time = read_u64(records, &bytes),
			.is_move = kind == CODE_MOVE,
		};
		bool is_cut = bytes.overrun || records->offset + size > records->file->size;
		if (is_cut || size < RECORD_HEADER_SIZE) {
			warn_of_end(records, is_cut);
			return false;
		}
		records->offset += size;
		if (kind != CODE_LOAD && kind != CODE_MOVE)
			continue;
		bytes.left = CONV_MIN(bytes.left, (size_t)size - RECORD_HEADER_SIZE);
		if (read_placement(records, bytes, size, record))
			return true;
		if (!records->has_warned)
			conv_warn(records->log, CONV_DAMAGED,
				  "%s: the record at offset %#" PRIx64
				  " is too small for its fields; "
				  "it and any like it are skipped",
				  records->file->path, record->offset);
		records->has_warned = true;
	}
	return false;
}

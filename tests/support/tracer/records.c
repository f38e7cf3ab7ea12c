#include "records.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "perf_file.h"

enum {
	/* These two are perf's own, so the kernel's header lacks them. */
	RECORD_FINISHED_ROUND = 68,
	MISC_BUILD_ID_SIZE = 1 << 15,

	BRANCH_PREDICTED = 1 << 1,
	RECORDS_PER_ROUND = 64,
	FIRST_TIME = 1000000000,
	TIME_PER_RECORD = 1000,
};

void recording_init(struct recording *recording, const struct options *options)
{
	*recording = (struct recording){ .options = options };
}

void recording_finish(struct recording *recording)
{
	perf_file_write(recording->options, &recording->records, &recording->build_ids);
	free(recording->records.bytes);
	free(recording->build_ids.bytes);
}

static uint64_t now(const struct recording *recording)
{
	return FIRST_TIME + (recording->record_count * TIME_PER_RECORD);
}

static void put_header(struct buffer *buffer, uint32_t type, uint16_t misc, size_t body_size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + body_size };

	buffer_put(buffer, &header, sizeof(header));
}

/* Frees `body`. */
static void add_record(struct recording *recording, uint32_t type, uint16_t misc,
		       struct buffer *body)
{
	put_header(&recording->records, type, misc, body->size);
	buffer_put(&recording->records, body->bytes, body->size);
	free(body->bytes);
	if (++recording->record_count % RECORDS_PER_ROUND == 0)
		put_header(&recording->records, RECORD_FINISHED_ROUND, 0, 0);
}

/* Part of a sample, and under sample_id_all the end of every other record. */
static void put_thread_and_time(struct buffer *body, const struct recording *recording,
				struct thread_id thread)
{
	buffer_put(body, &thread, sizeof(thread));
	buffer_put_u64(body, now(recording));
}

void record_exec(struct recording *recording, struct thread_id thread, const char *name)
{
	struct buffer body = { 0 };

	buffer_put(&body, &thread, sizeof(thread));
	buffer_put_padded(&body, name);
	put_thread_and_time(&body, recording, thread);
	add_record(recording, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, &body);
}

static void record_task(struct recording *recording, uint32_t type, struct thread_id thread,
			struct thread_id parent)
{
	struct buffer body = { 0 };

	buffer_put_u32(&body, thread.pid);
	buffer_put_u32(&body, parent.pid);
	buffer_put_u32(&body, thread.tid);
	buffer_put_u32(&body, parent.tid);
	buffer_put_u64(&body, now(recording));
	/* The trailer names whoever was running, which in a fork is the parent. */
	put_thread_and_time(&body, recording, type == PERF_RECORD_FORK ? parent : thread);
	add_record(recording, type, 0, &body);
}

void record_fork(struct recording *recording, struct thread_id child, struct thread_id parent)
{
	record_task(recording, PERF_RECORD_FORK, child, parent);
}

void record_exit(struct recording *recording, struct thread_id thread, pid_t parent_pid)
{
	struct thread_id parent = { parent_pid, parent_pid };

	record_task(recording, PERF_RECORD_EXIT, thread, parent);
}

/* Adds a file to the build id feature, unless it is there already. */
static void list_build_id(struct buffer *list, const struct build_id *id, const char *path)
{
	const uint32_t host_machine = UINT32_MAX;
	struct buffer entry = { 0 };

	buffer_put_u32(&entry, host_machine);
	buffer_put(&entry, id, sizeof(*id));
	buffer_put_padded(&entry, path);
	if (!list->bytes || !memmem(list->bytes, list->size, entry.bytes, entry.size)) {
		put_header(list, 0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE, entry.size);
		buffer_put(list, entry.bytes, entry.size);
	}
	free(entry.bytes);
}

static void put_inode(struct buffer *body, const struct mapping *mapping)
{
	buffer_put_u32(body, mapping->device_major);
	buffer_put_u32(body, mapping->device_minor);
	buffer_put_u64(body, mapping->inode);
	buffer_put_u64(body, 0); /* generation */
}

void record_mapping(struct recording *recording, struct thread_id thread,
		    const struct mapping *mapping)
{
	struct build_id id = build_id_read(mapping->path);
	enum build_id_place place = id.size ? recording->options->build_ids : BUILD_IDS_NOWHERE;
	uint16_t misc = PERF_RECORD_MISC_USER;
	struct buffer body = { 0 };

	buffer_put(&body, &thread, sizeof(thread));
	buffer_put_u64(&body, mapping->start);
	buffer_put_u64(&body, mapping->end - mapping->start);
	buffer_put_u64(&body, mapping->file_offset);
	if (place == BUILD_IDS_IN_MAPPINGS) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		buffer_put_u32(&body, id.size);
		buffer_put(&body, id.bytes, sizeof(id.bytes));
	} else {
		put_inode(&body, mapping);
	}
	buffer_put_u32(&body, mapping->protection);
	buffer_put_u32(&body, mapping->flags);
	buffer_put_padded(&body, mapping->path);
	put_thread_and_time(&body, recording, thread);
	add_record(recording, PERF_RECORD_MMAP2, misc, &body);

	if (place == BUILD_IDS_IN_HEADER)
		list_build_id(&recording->build_ids, &id, mapping->path);
}

void record_sample(struct recording *recording, struct thread_id thread,
		   const struct branch_stack *branches, const struct call_chain *chain)
{
	struct buffer body = { 0 };

	buffer_put_u64(&body, branches->entries[0].to);
	put_thread_and_time(&body, recording, thread);
	buffer_put_u64(&body, recording->options->period);
	if (chain) {
		buffer_put_u64(&body, 1 + chain->count);
		buffer_put_u64(&body, PERF_CONTEXT_USER);
		buffer_put(&body, chain->runtime_addrs, chain->count * sizeof(uint64_t));
	}
	buffer_put_u64(&body, branches->count);
	for (unsigned i = 0; i < branches->count; i++) {
		buffer_put_u64(&body, branches->entries[i].from);
		buffer_put_u64(&body, branches->entries[i].to);
		buffer_put_u64(&body, BRANCH_PREDICTED);
	}
	add_record(recording, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &body);
}

/*
 * What the record lines so far say of threads and mappings. Text needs that to be read at all:
 * perf may print a thread without its process, and a call chain as offsets into files.
 */
#ifndef CONV_TRACE_SCRIPT_TASKS_H
#define CONV_TRACE_SCRIPT_TASKS_H

#include "base/error.h"
#include "base/strings.h"
#include "trace/event.h"

struct conv_script_mapping {
	uint64_t runtime_addr;
	uint64_t size;
	uint64_t file_offset;
	const char *path;
	size_t older; /* of its process, as an index plus one; a child shares its parent's */
};

/* Zeroed at first. */
struct conv_script_tasks {
	struct conv_table process_of_thread; /* to the pid plus one */
	struct conv_table first_process;     /* the same, from the whole text once it is read */
	struct conv_table newest_mapping;    /* by pid; to the index plus two, or 1 if none */
	CONV_VECTOR(struct conv_script_mapping) mappings;
	struct conv_strings paths;
	bool has_task_records;
	bool frames_are_offsets; /* some were, beyond doubt */
};

/* An entry of a call chain, as it was printed. */
struct conv_script_frame {
	uint64_t printed;
	bool has_path;
	const char *path; /* from `paths`, or NULL if no mapping has it */
};

void conv_script_tasks_deinit(struct conv_script_tasks *tasks);

/* Forgets all but the first process of each thread, whose record may follow its samples. */
void conv_script_tasks_start(struct conv_script_tasks *tasks);

struct conv_error *conv_script_tasks_add(struct conv_script_tasks *tasks,
					 const struct conv_event *event);

/* False if no record has named the thread. */
bool conv_script_tasks_process_of(const struct conv_script_tasks *tasks, uint32_t tid,
				  uint32_t *pid);

/*
 * False if the frame is an offset that several files have. Of those, the one mapped at
 * `nearby_runtime_addr` is taken, unless that is 0.
 */
bool conv_script_tasks_place_frame(struct conv_script_tasks *tasks, uint32_t pid,
				   struct conv_script_frame frame, uint64_t nearby_runtime_addr,
				   uint64_t *runtime_addr);

/* Whether `printed` is no address, but an offset into the file mapped at `nearby_runtime_addr`. */
bool conv_script_tasks_is_offset(const struct conv_script_tasks *tasks, uint32_t pid,
				 uint64_t printed, uint64_t nearby_runtime_addr);

#endif

/* The traced threads and their processes. Their births and deaths go into the recording. */
#ifndef CONV_RECORD_SOFTWARE_TASKS_H
#define CONV_RECORD_SOFTWARE_TASKS_H

#include "record/software/mappings.h"
#include "record/software/repair.h"

struct conv_traced_process {
	pid_t pid;
	pid_t parent_pid;
	unsigned int thread_count;
	bool has_forked; /* so that SIGCHLD, which is ignored by default, will come */
	char name[CONV_PROCESS_NAME_SIZE];
	struct conv_known_mappings mappings;
	uint64_t mappings_stale_ns; /* when they are to be read again, even for code seen before */
};

struct conv_task {
	pid_t tid;
	struct conv_traced_process *process;
	bool is_interrupted; /* and has not stopped since */
	bool is_wanted;	     /* the interruption is for a sample */
	bool stops_at_entry; /* to its next system call */
	uint64_t interrupted_ns;

	struct conv_activity activity;
	struct conv_repair repair;
};

/* Zeroed blocks of one size. */
struct conv_spares CONV_VECTOR_OF(void *);

/* Zero it and set the first two members. */
struct conv_tasks {
	struct conv_spool *spool;
	struct conv_record_report *report;
	CONV_VECTOR(struct conv_task *) all; /* by tid */
	struct conv_spares spare_tasks;
	struct conv_spares spare_processes;
};

void conv_tasks_deinit(struct conv_tasks *tasks);

/* Sets memory aside, so that the next `count` additions allocate nothing. */
struct conv_error *conv_tasks_reserve(struct conv_tasks *tasks, size_t count);

/* NULL if it is not known. A task lives until it is removed. */
struct conv_task *conv_tasks_find(const struct conv_tasks *tasks, pid_t tid);

/* Adds a traced thread, unless it is known or gone. `is_newborn` if we saw it being created. */
struct conv_error *conv_tasks_add(struct conv_tasks *tasks, pid_t tid, bool is_newborn);

void conv_tasks_remove(struct conv_tasks *tasks, pid_t tid);

/* `former_tid` made the exec, and has taken the place of its process's leader. */
void conv_tasks_exec(struct conv_tasks *tasks, pid_t pid, pid_t former_tid);

/* Records the process's name if it has changed. */
void conv_tasks_check_name(struct conv_tasks *tasks, struct conv_traced_process *process,
			   uint64_t time_ns);

#endif

/* The records that the kernel would write, kept in memory until the run ends. */
#ifndef TRACER_RECORDS_H
#define TRACER_RECORDS_H

#include <sys/types.h>

#include "branches.h"
#include "buffer.h"
#include "mappings.h"
#include "options.h"
#include "tracee.h"

struct thread_id {
	pid_t pid;
	pid_t tid;
};

struct recording {
	const struct options *options;
	struct buffer records;
	struct buffer build_ids;
	/* Stands in for the clock, so that every record has a time of its own. */
	uint64_t record_count;
};

void recording_init(struct recording *recording, const struct options *options);

/* Writes the file and frees the records. */
void recording_finish(struct recording *recording);

void record_exec(struct recording *recording, struct thread_id thread, const char *name);
void record_fork(struct recording *recording, struct thread_id child, struct thread_id parent);
void record_exit(struct recording *recording, struct thread_id thread, pid_t parent_pid);
void record_mapping(struct recording *recording, struct thread_id thread,
		    const struct mapping *mapping);

/* The sample lies at the target of the newest branch. `chain` is NULL without --call-chains. */
void record_sample(struct recording *recording, struct thread_id thread,
		   const struct branch_stack *branches, const struct call_chain *chain);

#endif

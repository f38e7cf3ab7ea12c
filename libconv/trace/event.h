/* What a recording says, whatever its format. Pointers are borrowed until the next read. */
#ifndef CONV_TRACE_EVENT_H
#define CONV_TRACE_EVENT_H

#include "base/build_id.h"
#include "base/vector.h"

/* The owner of mappings that every process sees: the kernel's. perf writes it as -1. */
#define CONV_PID_KERNEL UINT32_MAX
/* The recording does not say which process. */
#define CONV_PID_UNKNOWN (UINT32_MAX - 1)

/* Orders events: by time, then as in the file. All times are 0 if some events have none. */
struct conv_moment {
	uint64_t time;
	uint64_t position;
};

static inline int conv_moment_compare(struct conv_moment a, struct conv_moment b)
{
	if (a.time != b.time)
		return CONV_COMPARE(a.time, b.time);
	return CONV_COMPARE(a.position, b.position);
}

/* Laid out as in perf.data, so that a stack is read with one copy. */
struct conv_branch {
	uint64_t from;
	uint64_t to;
	uint64_t flags;
};

struct conv_branches CONV_VECTOR_OF(struct conv_branch);

#define CONV_BRANCH_MISPREDICTED (UINT64_C(1) << 0)
#define CONV_BRANCH_PREDICTED (UINT64_C(1) << 1)
#define CONV_BRANCH_IN_TRANSACTION (UINT64_C(1) << 2)
#define CONV_BRANCH_ABORT (UINT64_C(1) << 3)
#define CONV_BRANCH_CYCLES_SHIFT 4
#define CONV_BRANCH_CYCLES_MASK 0xffff
#define CONV_BRANCH_SPECULATION (UINT64_C(3) << 24)
#define CONV_BRANCH_WRONG_PATH (UINT64_C(1) << 24)
#define CONV_BRANCH_NOT_TAKEN (UINT64_C(1) << 33)

static inline bool conv_branch_was_taken(const struct conv_branch *branch)
{
	return !(branch->flags & CONV_BRANCH_NOT_TAKEN) &&
	       (branch->flags & CONV_BRANCH_SPECULATION) != CONV_BRANCH_WRONG_PATH;
}

/* Values from here up in a call chain mark a change of privilege; they are not addresses. */
#define CONV_CALL_CHAIN_MARKERS ((uint64_t)-4095)

struct conv_sample {
	uint32_t trigger; /* index into the trace's triggers */
	uint32_t cpu;
	uint64_t runtime_addr; /* 0 if not recorded */
	uint64_t time_ns;      /* 0 if not recorded */
	uint64_t period;       /* 0 if not recorded */
	uint64_t repeat;       /* how many equal samples this one stands for; at least 1 */
	const struct conv_branch *branches; /* newest first */
	size_t branch_count;
	const uint64_t *call_chain; /* leaf first */
	size_t call_chain_length;
};

struct conv_map {
	uint64_t runtime_addr;
	uint64_t size;
	uint64_t file_offset;
	bool executable;
	const char *path;
	const struct conv_build_id *build_id; /* or NULL */
};

enum conv_event_kind {
	CONV_EVENT_END,
	CONV_EVENT_SAMPLE,
	CONV_EVENT_MAP,
	CONV_EVENT_FORK, /* a new thread if the parent has the same pid, else a new process */
	CONV_EVENT_EXEC,
	CONV_EVENT_RENAME,
	CONV_EVENT_EXIT,     /* of one thread */
	CONV_EVENT_BUILD_ID, /* of the mappings of a path that carry none themselves; timeless */
	CONV_EVENT_ROUND,    /* nothing after this is older than anything before the last round */
};

struct conv_event {
	enum conv_event_kind kind;
	uint32_t pid;
	uint32_t tid;
	struct conv_moment moment;
	/* After exec or rename; for a sample, the name that the recording gives it, or NULL. */
	const char *name;
	union {
		struct conv_sample sample;
		struct conv_map map; /* for a build id, only `path` and `build_id` */
		struct {
			uint32_t pid;
			uint32_t tid;
			/* The child was running before the recording began: it inherits nothing. */
			bool is_ancestry_only;
		} parent; /* for fork and exit */
	};
};

#endif

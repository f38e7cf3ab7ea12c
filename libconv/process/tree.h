/* The processes of a recording, and what each had mapped at any moment. */
#ifndef CONV_PROCESS_TREE_H
#define CONV_PROCESS_TREE_H

#include "process/moved_code.h"
#include "trace/event.h"

/* A process between two changes that samples on either side must see differently. */
struct conv_process_state {
	struct conv_moment since;
	const char *name; /* NULL if unknown */
	struct conv_space space;
	const struct conv_moved_file *moved_files;
};

struct conv_process {
	uint32_t index; /* in the tree's `processes` */
	uint32_t pid;
	uint32_t parent_pid;		   /* CONV_PID_UNKNOWN if the recording does not say */
	const struct conv_process *parent; /* NULL if it is not in the recording; always older */
	CONV_VECTOR(struct conv_process_state) states; /* oldest first; never empty */

	uint64_t code_regions;	    /* the executable mappings that it made */
	uint64_t generated_regions; /* those of them that hold generated code */

	uint64_t unidentified_regions; /* since its last exec, of files without a build id */

	const struct conv_module *jitdump; /* the last jit-PID.dump that it mapped, or NULL */
	uint64_t jitdump_mapped_at;

	bool exec_seen;
	struct conv_moment first_exec;
	bool fork_seen;
	bool leader_exited;
	uint64_t leader_exit_time;
	uint32_t other_threads;
	bool is_among_living;
};

struct conv_processes CONV_VECTOR_OF(struct conv_process *);

/* A zeroed tree is empty. Processes live as long as the tree. */
struct conv_tree {
	struct conv_processes processes; /* in order of appearance */
	struct conv_modules modules;
	struct conv_process *kernel; /* holds the mappings that all share; not in `processes` */
	/* Also keeps all mappings in the process CONV_PID_UNKNOWN, for samples without a pid. */
	bool merges_processes;
	bool is_frozen; /* threads share it, so a view may add no process */

	CONV_VECTOR(struct conv_processes) pid_histories; /* who had a pid, oldest first */
	struct conv_table history_by_pid;
	struct conv_processes living; /* and those that have ended since it was last searched */
	struct conv_strings names;
	struct conv_space_pool spaces;
	struct conv_regions copies; /* of the mapping at hand */
	struct conv_arena arena;
};

/* An event that changes the tree, owning nothing, so that it can wait for its turn. */
struct conv_change {
	struct conv_moment moment;
	enum conv_event_kind kind;
	uint32_t pid;
	uint32_t tid;
	union {
		struct {
			uint64_t start;
			uint64_t end;
			uint64_t displacement;
			const struct conv_module *module;
		} map;
		struct {
			uint32_t pid;
			bool is_ancestry_only;
		} parent;
		const char *name;
	};
};

/* What one sample sees. Valid until the tree changes. */
struct conv_view {
	const struct conv_process *process;
	const struct conv_process_state *state;
	const struct conv_space *kernel; /* or NULL */
	uint64_t time;
};

void conv_tree_deinit(struct conv_tree *tree);

/* Changes come in the order of their moments; one that is late takes effect from now on. */
struct conv_error *conv_tree_apply(struct conv_tree *tree, const struct conv_change *change);

bool conv_tree_has_pid(const struct conv_tree *tree, uint32_t pid);

/* Adds the process if the recording has said nothing else of it. */
struct conv_error *conv_tree_view(struct conv_tree *tree, uint32_t pid, struct conv_moment moment,
				  struct conv_view *view);

/* Whether every later moment gives the same view of that pid, but for its time. */
bool conv_view_is_last(const struct conv_tree *tree, const struct conv_view *view);

/* Whether by then it had dropped the memory that it inherited. */
static inline bool conv_process_has_execed(const struct conv_process *process,
					   struct conv_moment moment)
{
	return process->exec_seen && conv_moment_compare(process->first_exec, moment) <= 0;
}

/* The mapping or gap around an address. */
struct conv_region conv_view_find(const struct conv_view *view, uint64_t runtime_addr);

#endif

/*
 * The pseudo probes of clang's -fpseudo-probe-for-profiling: marks on blocks and calls that keep
 * their number, whatever the optimizer and later edits do to lines.
 */
#ifndef CONV_BINARY_DEBUGINFO_PROBES_H
#define CONV_BINARY_DEBUGINFO_PROBES_H

#include "base/arena.h"
#include "base/table.h"
#include "binary/debuginfo/debuginfo.h"

enum {
	CONV_ENTRY_PROBE = 1, /* the index of a function's first block */
	CONV_PROBE_DEPTH_MAX = 1000,
};

#define CONV_NO_PROBE_SCOPE UINT32_MAX

/* A function, a split-off part of one, or one inlined copy. */
struct conv_probe_scope {
	const char *function;
	uint64_t checksum;  /* of its control flow */
	uint32_t caller;    /* the scope that it is inlined in, or CONV_NO_PROBE_SCOPE */
	uint32_t call_site; /* the index of a probe there; 0 if the compiler lost it */
	uint32_t first_probe;
	uint32_t probe_count;
};

struct conv_probe {
	uint64_t link_addr;
	uint32_t scope;
	uint32_t index;
	uint32_t discriminator;
	bool is_call;
};

struct conv_probe_list CONV_VECTOR_OF(struct conv_probe);

/* Zeroed, it is empty. */
struct conv_probes {
	CONV_VECTOR(struct conv_probe_scope) scopes; /* each followed by those inlined in it */
	struct conv_probe_list by_scope;
	struct conv_probe_list by_address;
	struct conv_arena names;
	bool have_discriminators; /* which only flow-sensitive builds give them */
};

void conv_probes_deinit(struct conv_probes *probes);

/* In the binary or in its debug file. */
bool conv_image_has_probes(const struct conv_image *image);

/* Reads the probes of these functions, whose ranges are complete. */
struct conv_error *conv_probes_read(const struct conv_image *image,
				    const struct conv_functions *functions,
				    const struct conv_log *log, struct conv_probes *probes);

/* Gives a scope without probes for every function that had any, inlined or not. */
struct conv_error *conv_probes_list_functions(const struct conv_image *image,
					      struct conv_probes *probes);

/* The index in `by_address` of the first probe at or after the address. */
size_t conv_probe_from(const struct conv_probes *probes, uint64_t link_addr);

/* The probe of the call at the address, or NULL. */
const struct conv_probe *conv_call_probe_at(const struct conv_probes *probes, uint64_t link_addr);

#endif

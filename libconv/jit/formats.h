/* The files in which a runtime names the code that it generates. */
#ifndef CONV_JIT_FORMATS_H
#define CONV_JIT_FORMATS_H

#include "jit/file.h"
#include "jit/overlay.h"

/* In the order in which they are asked for a name. */
enum conv_jit_format {
	CONV_JIT_DUMP,
	CONV_JIT_PERF_MAP,
	CONV_JIT_FORMAT_COUNT
};

struct conv_jit_reading {
	struct conv_jit_file file;
	struct conv_jit_hits *hits;
	uint64_t begun_ns; /* by the recording's clock, when the file was mapped; 0 if unknown */

	uint64_t regions; /* that the file describes */
	bool is_by_time;  /* otherwise the last region at an address names all its samples */
};

/* Each sets the name offset of every hit, and may reorder them. Damage only warns. */
struct conv_error *conv_jit_read_perf_map(struct conv_jit_reading *reading);
struct conv_error *conv_jit_read_dump(struct conv_jit_reading *reading);

#endif

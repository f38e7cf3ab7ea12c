/* The module records of a SEP trace, which are all that it says of mappings and processes. */
#ifndef CONV_TRACE_SEP_MODULES_H
#define CONV_TRACE_SEP_MODULES_H

#include "trace/sep/container.h"

#define CONV_SEP_NEVER UINT64_MAX

struct conv_sep_module {
	size_t index;	     /* in the file */
	uint32_t pid;	     /* CONV_PID_KERNEL if it is mapped in every process */
	uint32_t parent_pid; /* 0 if not recorded */
	bool is_program;
	bool begins_process;
	uint64_t loaded_ns;   /* 0 if not recorded, as always on Linux */
	uint64_t unloaded_ns; /* CONV_SEP_NEVER if not recorded, as always on Windows */
	uint64_t runtime_addr;
	uint64_t size;
	uint64_t file_offset;
	const char *path; /* NULL if it has none */
	const char *name; /* likewise */
};

struct conv_sep_modules CONV_VECTOR_OF(struct conv_sep_module);

/* Fills an empty vector, by pid and then by time of loading. */
struct conv_error *conv_sep_modules_read(struct conv_sep_file *file,
					 struct conv_sep_modules *modules);

#endif

/* Executable mappings of a process, and the build ids of their files. */
#ifndef TRACER_MAPPINGS_H
#define TRACER_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
	BUILD_ID_LIMIT = 20
};

/* Laid out as perf stores it: zero-padded bytes, then their number. */
struct build_id {
	uint8_t bytes[BUILD_ID_LIMIT];
	uint8_t size;
	uint8_t reserved[3];
};

struct mapping {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint32_t device_major;
	uint32_t device_minor;
	uint64_t inode;
	uint32_t protection;
	uint32_t flags;
	char path[4096];
};

/* Reads the next executable mapping from /proc/PID/maps; false at its end. */
bool mapping_read(FILE *maps, struct mapping *mapping);

/* Of size 0 if the file has none, or one too long for perf. */
struct build_id build_id_read(const char *path);

#endif

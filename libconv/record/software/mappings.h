/* Keeps a recording up to date with the executable mappings of its processes. */
#ifndef CONV_RECORD_SOFTWARE_MAPPINGS_H
#define CONV_RECORD_SOFTWARE_MAPPINGS_H

#include "base/buffer.h"
#include "base/strings.h"
#include "record/software/spool.h"

struct conv_known_mapping {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint64_t inode;
};

/* What the recording has been told of one process, by address. */
struct conv_known_mappings CONV_VECTOR_OF(struct conv_known_mapping);

/* Zero it and set `spool`. */
struct conv_mapping_reader {
	struct conv_spool *spool;
	struct conv_buffer text;
	struct conv_known_mappings found;
	struct conv_strings files; /* identity and path, numbered like `build_ids` */
	CONV_VECTOR(struct conv_build_id) build_ids;
};

void conv_mapping_reader_deinit(struct conv_mapping_reader *reader);

/* Reads the mappings that thread `tid` sees, and spools those that are not known yet. */
struct conv_error *conv_mappings_refresh(struct conv_mapping_reader *reader, pid_t pid, pid_t tid,
					 uint64_t time_ns, struct conv_known_mappings *known);

/* NULL if the address is in none. */
const struct conv_known_mapping *conv_mappings_find(const struct conv_known_mappings *known,
						    uint64_t runtime_addr);

#endif

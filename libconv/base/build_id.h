/* The linker's fingerprint of one build, as binaries and recordings carry it. */
#ifndef CONV_BASE_BUILD_ID_H
#define CONV_BASE_BUILD_ID_H

#include "base/util.h"

enum {
	CONV_BUILD_ID_MAX = 64
};

struct conv_build_id {
	uint8_t size; /* 0 if there is none */
	uint8_t bytes[CONV_BUILD_ID_MAX];
};

struct conv_build_id_text {
	char hex[2 * CONV_BUILD_ID_MAX + 1];
};

/* Keeps the first CONV_BUILD_ID_MAX bytes. */
struct conv_build_id conv_build_id_from(const void *bytes, size_t size);

struct conv_build_id_text conv_build_id_format(const struct conv_build_id *id);

/*
 * Whether both are present and name one build. perf cuts long ids to 20 bytes, and before 5.11
 * padded short ones to 20 with zeros.
 */
bool conv_build_id_matches(const struct conv_build_id *a, const struct conv_build_id *b);

#endif

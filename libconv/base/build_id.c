#include "base/build_id.h"

enum {
	PERF_BUILD_ID_SIZE = 20
};

struct conv_build_id conv_build_id_from(const void *bytes, size_t size)
{
	struct conv_build_id id = { .size = (uint8_t)CONV_MIN(size, (size_t)CONV_BUILD_ID_MAX) };
	if (id.size > 0)
		memcpy(id.bytes, bytes, id.size);
	return id;
}

struct conv_build_id_text conv_build_id_format(const struct conv_build_id *id)
{
	static const char digits[] = "0123456789abcdef";
	struct conv_build_id_text text = { 0 };
	for (size_t i = 0; i < id->size; i++) {
		text.hex[2 * i] = digits[id->bytes[i] >> 4];
		text.hex[2 * i + 1] = digits[id->bytes[i] & 0xf];
	}
	return text;
}

bool conv_build_id_matches(const struct conv_build_id *a, const struct conv_build_id *b)
{
	if (a->size == 0 || b->size == 0)
		return false;
	if (a->size == b->size)
		return memcmp(a->bytes, b->bytes, a->size) == 0;
	/* Bytes past an id's size are zero, like perf's padding. */
	return (a->size == PERF_BUILD_ID_SIZE || b->size == PERF_BUILD_ID_SIZE) &&
	       memcmp(a->bytes, b->bytes, PERF_BUILD_ID_SIZE) == 0;
}

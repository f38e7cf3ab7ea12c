#include "analysis/report/names.h"

#include "profile/name_table.h"

const char *conv_hash_name(const char *name, size_t length, struct conv_buffer *hashed)
{
	hashed->bytes.count = 0;
	conv_buffer_append(hashed, name, length);
	uint64_t hash = conv_name_hash(conv_buffer_text(hashed));
	hashed->bytes.count = 0;
	conv_buffer_append_decimal(hashed, hash);
	return conv_buffer_text(hashed);
}

#include "base/guid.h"

#include <md5.h>

#include "base/cursor.h"

uint64_t conv_name_hash(const char *name)
{
	return conv_hash_of_text(name, strlen(name));
}

uint64_t conv_hash_of_text(const char *text, size_t length)
{
	MD5_CTX context;
	uint8_t digest[MD5_DIGEST_LENGTH];
	MD5Init(&context);
	MD5Update(&context, (const uint8_t *)text, length);
	MD5Final(digest, &context);
	struct conv_cursor bytes = conv_cursor_over(digest, sizeof(digest));
	return conv_cursor_u64(&bytes);
}

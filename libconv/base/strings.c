#include "base/strings.h"

#include <stddef.h>

struct stored_string {
	size_t length;
	uint32_t number;
	char text[];
};

static const struct stored_string *stored_string_of(const char *interned)
{
	return (const void *)(interned - offsetof(struct stored_string, text));
}

void conv_strings_deinit(struct conv_strings *strings)
{
	conv_arena_deinit(&strings->arena);
	conv_table_deinit(&strings->by_hash);
	conv_vector_deinit(&strings->all);
}

static uint64_t hash_bytes(const char *text, size_t length)
{
	uint64_t hash = length;
	for (size_t done = 0; done < length; done += sizeof(uint64_t)) {
		uint64_t word = 0;
		memcpy(&word, text + done, CONV_MIN(sizeof(word), length - done));
		hash = conv_hash_integer(hash ^ word) + word;
	}
	return hash;
}

/* Strings whose hashes collide take the keys that follow. Leaves `key` at the first free one. */
static const char *probe(const struct conv_strings *strings, const char *text, size_t length,
			 uint64_t *key)
{
	for (*key = hash_bytes(text, length);; ++*key) {
		uint64_t position = conv_table_get(&strings->by_hash, *key);
		if (position == 0)
			return NULL;
		const char *candidate = strings->all.items[position - 1];
		if (stored_string_of(candidate)->length == length &&
		    memcmp(candidate, text, length) == 0)
			return candidate;
	}
}

const char *conv_strings_find(const struct conv_strings *strings, const char *text, size_t length)
{
	uint64_t key;
	return probe(strings, text, length, &key);
}

const char *conv_strings_intern(struct conv_strings *strings, const char *text, size_t length)
{
	uint64_t key;
	const char *found = probe(strings, text, length, &key);
	if (found)
		return found;

	size_t size = offsetof(struct stored_string, text) + length + 1;
	struct stored_string *stored = conv_arena_allocate(&strings->arena, size);
	if (!stored || !conv_vector_push(&strings->all, stored->text))
		return NULL;
	stored->length = length;
	stored->number = (uint32_t)(strings->all.count - 1);
	memcpy(stored->text, text, length);
	return conv_table_set(&strings->by_hash, key, strings->all.count) ? stored->text : NULL;
}

uint32_t conv_strings_number(const char *interned)
{
	return stored_string_of(interned)->number;
}

size_t conv_strings_length(const char *interned)
{
	return stored_string_of(interned)->length;
}

int conv_compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

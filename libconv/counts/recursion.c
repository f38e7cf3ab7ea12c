#include "counts/recursion.h"

static size_t fold_length(uint32_t *frames, size_t count, size_t length)
{
	size_t kept = length;
	size_t repeated = 0;
	for (size_t i = length; i < count; i++) {
		repeated = frames[i] == frames[kept - length] ? repeated + 1 : 0;
		frames[kept++] = frames[i];
		if (repeated == length) {
			kept -= length;
			repeated = 0;
		}
	}
	return kept;
}

size_t conv_fold_recursion(uint32_t *frames, size_t count, size_t longest)
{
	for (size_t length = 1; length <= CONV_MIN(longest, count / 2); length++)
		count = fold_length(frames, count, length);
	return count;
}

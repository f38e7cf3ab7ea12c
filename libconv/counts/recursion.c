#include "counts/recursion.h"

/*
 * Whether some `length` frames come twice in a row. One of the repeated frames is then at a
 * multiple of `length`, so looking only there keeps a chain without repeats from taking quadratic
 * time.
 */
static bool has_repeat(const uint32_t *frames, size_t count, size_t length)
{
	for (size_t middle = length; middle < count; middle += length) {
		size_t end = middle;
		while (end < count && end - middle < length && frames[end] == frames[end - length])
			end++;
		size_t start = middle;
		while (end > middle && start > length &&
		       frames[start - 1] == frames[start - 1 - length])
			start--;
		if (end - start >= length)
			return true;
	}
	return false;
}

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
	for (size_t length = 1; length <= CONV_MIN(longest, count / 2); length++) {
		if (has_repeat(frames, count, length))
			count = fold_length(frames, count, length);
	}
	return count;
}

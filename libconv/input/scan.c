#include "input/scan.h"

const uint8_t conv_scan_digits[256] = {
	['0'] = 1,  ['1'] = 2,	['2'] = 3,  ['3'] = 4,	['4'] = 5,  ['5'] = 6,
	['6'] = 7,  ['7'] = 8,	['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
	['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
	['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

bool conv_scan_id(struct conv_scan *scan, uint32_t *ret)
{
	struct conv_scan rest = *scan;
	uint64_t value = UINT32_MAX;
	if (!conv_scan_literal(&rest, "-1") && !conv_scan_decimal(&rest, &value))
		return false;
	if (value > UINT32_MAX)
		return false;
	*scan = rest;
	*ret = (uint32_t)value;
	return true;
}

bool conv_scan_build_id(struct conv_scan *scan, struct conv_build_id *ret)
{
	struct conv_build_id id = { 0 };
	bool is_zero = true;
	const char *next = scan->next;
	for (; next < scan->end && conv_scan_digits[(uint8_t)*next]; next += 2) {
		uint64_t byte;
		if (scan->end - next < 2 || id.size == CONV_BUILD_ID_MAX ||
		    !conv_scan_is_hex((struct conv_scan){ next, next + 2 }, &byte))
			return false;
		id.bytes[id.size++] = (uint8_t)byte;
		is_zero &= byte == 0;
	}
	if (is_zero)
		id.size = 0;
	scan->next = next;
	*ret = id;
	return true;
}

bool conv_scan_past(struct conv_scan *scan, const char *text)
{
	size_t length = strlen(text);
	if (conv_scan_left(*scan) < length)
		return false;
	const char *found = memmem(scan->next, conv_scan_left(*scan), text, length);
	if (found)
		scan->next = found + length;
	return found != NULL;
}

bool conv_scan_contains(struct conv_scan scan, const char *text)
{
	return conv_scan_past(&scan, text);
}

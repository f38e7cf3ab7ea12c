#include "binary/module_name.h"

#include "base/text.h"

static const char *windows_file_name(const char *path)
{
	const char *name = conv_file_name(path);
	const char *backslash = strrchr(name, '\\');
	return backslash ? backslash + 1 : name;
}

const char *conv_recorded_file_name(const char *path)
{
	return *path == '/' ? conv_file_name(path) : windows_file_name(path);
}

/* Consumes one character. */
static uint32_t next_folded(const char **text)
{
	uint32_t character;
	size_t length = conv_decode_utf8(*text, &character);
	*text += CONV_MAX(length, (size_t)1);
	return character == '\\' ? '/' : conv_upper_case(character);
}

static bool are_equal_on_windows(const char *a, const char *b)
{
	while (*a && *b) {
		if (next_folded(&a) != next_folded(&b))
			return false;
	}
	return *a == *b;
}

bool conv_paths_are_equal(enum conv_image_kind kind, const char *a, const char *b)
{
	return kind == CONV_IMAGE_WINDOWS ? are_equal_on_windows(a, b) : strcmp(a, b) == 0;
}

/* The name in "[name]", "name.ko" or "name.ko.xz". Its length is 0 for anything else. */
static const char *module_name(const char *path, size_t *length)
{
	const char *name = conv_file_name(path);
	if (*name == '[' && conv_ends_with(name, "]")) {
		*length = strlen(name) - 2;
		return name + 1;
	}
	const char *suffix = strstr(name, ".ko");
	*length = suffix && (suffix[3] == '\0' || suffix[3] == '.') ? (size_t)(suffix - name) : 0;
	return name;
}

/* The kernel takes "-" and "_" in the name of a module for the same character. */
static bool are_same_module(const char *a, const char *b)
{
	size_t length;
	size_t other_length;
	a = module_name(a, &length);
	b = module_name(b, &other_length);
	for (size_t i = 0; i < length && length == other_length; i++) {
		if (a[i] != b[i] && !(strchr("-_", a[i]) && strchr("-_", b[i])))
			return false;
	}
	return length > 0 && length == other_length;
}

bool conv_file_names_are_equal(enum conv_image_kind kind, const char *recorded_path,
			       const char *path)
{
	if (kind == CONV_IMAGE_WINDOWS)
		return are_equal_on_windows(windows_file_name(recorded_path), conv_file_name(path));
	if (kind == CONV_IMAGE_KERNEL && conv_starts_with(recorded_path, CONV_KERNEL_PATH))
		return true;
	if (kind == CONV_IMAGE_KERNEL_MODULE && are_same_module(recorded_path, path))
		return true;
	return strcmp(conv_file_name(recorded_path), conv_file_name(path)) == 0;
}

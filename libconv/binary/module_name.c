#include "binary/module_name.h"

#include <locale.h>
#include <wchar.h>
#include <wctype.h>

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

/* Consumes one character. `unicode` may be 0, when only ASCII letters have a case. */
static uint32_t next_folded(const char **text, locale_t unicode)
{
	uint32_t character;
	size_t length = conv_decode_utf8(*text, &character);
	if (length == 0) {
		length = 1;
		character = (unsigned char)**text;
	}
	*text += length;
	if (character == '\\')
		return '/';
	return unicode ? towupper_l(character, unicode) : towupper(character);
}

static bool is_ascii(const char *text)
{
	while (*text && (unsigned char)*text < 0x80)
		text++;
	return !*text;
}

static bool are_equal_on_windows(const char *a, const char *b)
{
	/* Making a locale reads a file, and every binary is compared with every module. */
	locale_t unicode = (locale_t)0;
	if (!is_ascii(a) && !is_ascii(b))
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	bool are_equal = true;
	while (are_equal && *a && *b)
		are_equal = next_folded(&a, unicode) == next_folded(&b, unicode);
	if (unicode)
		freelocale(unicode);
	return are_equal && *a == *b;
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

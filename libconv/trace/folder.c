#include "trace/folder.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/buffer.h"

static struct conv_error *add_path(struct conv_strings *paths, const char *folder, const char *name)
{
	CONV_AUTO_BUFFER struct conv_buffer path = { 0 };
	conv_buffer_format(&path, "%s%s%s", folder, conv_ends_with(folder, "/") ? "" : "/", name);
	CONV_TRY(conv_buffer_status(&path));
	if (!conv_strings_intern(paths, path.bytes.items, path.bytes.count))
		return conv_error_no_memory();
	return NULL;
}

struct conv_error *conv_folder_list(const char *folder, bool (*accept)(const char *name),
				    struct conv_strings *paths)
{
	DIR *listing = opendir(folder);
	if (!listing)
		return conv_error_from_errno(errno, folder, "list");
	struct conv_error *error = NULL;
	while (!error) {
		errno = 0;
		const struct dirent *entry = readdir(listing);
		if (!entry) {
			error = errno ? conv_error_from_errno(errno, folder, "list") : NULL;
			break;
		}
		if (accept(entry->d_name))
			error = add_path(paths, folder, entry->d_name);
	}
	closedir(listing);
	return error;
}

bool conv_path_is_file(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool conv_path_is_folder(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool conv_is_part_name(const char *name)
{
	static const char prefix[] = "data.";
	if (!conv_starts_with(name, prefix))
		return false;
	const char *number = name + strlen(prefix);
	return *number && number[strspn(number, "0123456789")] == '\0';
}

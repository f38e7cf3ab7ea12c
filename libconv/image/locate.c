/* From a module's path in a recording to its binary on this machine. */
#include "image/lookup.h"

#include <ctype.h>
#include <dirent.h>

#define DELETED " (deleted)"

static struct conv_error *check_binary(const struct conv_image *candidate, void *context)
{
	const struct conv_build_id *wanted = context;
	if (wanted->size == 0)
		return NULL;
	return conv_check_build_id(conv_image_path(candidate), conv_image_build_id(candidate),
				   wanted);
}

static bool is_windows_path(const char *path)
{
	return (isalpha((unsigned char)path[0]) && path[1] == ':') ||
	       (path[0] != '/' && strchr(path, '\\'));
}

static void try_any_case(struct conv_lookup *lookup, const char *folder, const char *name)
{
	conv_lookup_try(lookup, "%s/%s", folder, name);
	DIR *listing = lookup->found ? NULL : opendir(folder);
	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (strcasecmp(entry->d_name, name) == 0)
			conv_lookup_try(lookup, "%s/%s", folder, entry->d_name);
	}
	closedir(listing);
}

static void try_windows_path(struct conv_lookup *lookup, char *path)
{
	for (char *next = path; (next = strchr(next, '\\'));)
		*next = '/';
	const struct conv_search *search = lookup->search;
	const char *name = conv_file_name(path);
	if (search->sysroot) {
		conv_lookup_in_sysroot(lookup, path[1] == ':' ? path + 2 : path);
		try_any_case(lookup, search->sysroot, name);
	}
	for (size_t i = 0; i < search->path_count; i++)
		try_any_case(lookup, search->paths[i], name);
	try_any_case(lookup, ".", name);
}

static void try_unix_path(struct conv_lookup *lookup, const char *path, bool can_verify)
{
	conv_lookup_in_sysroot(lookup, path);
	/* With a sysroot, this system's file of that name is most likely another build. */
	if (can_verify || !lookup->search->sysroot)
		conv_lookup_try(lookup, "%s", path);
	conv_lookup_in_paths(lookup, path);
}

struct conv_error *conv_image_locate(const struct conv_search *search, const char *recorded_path,
				     const struct conv_build_id *build_id, struct conv_image **ret)
{
	CONV_AUTO_FREE char *path = strdup(recorded_path);
	if (!path)
		return conv_error_no_memory();
	if (conv_ends_with(path, DELETED))
		path[strlen(path) - strlen(DELETED)] = '\0';

	struct conv_build_id wanted = *build_id;
	CONV_AUTO_LOOKUP struct conv_lookup lookup = {
		.search = search,
		.role = CONV_ROLE_BINARY,
		.check = check_binary,
		.context = &wanted,
	};
	if (is_windows_path(path))
		try_windows_path(&lookup, path);
	else
		try_unix_path(&lookup, path, wanted.size > 0);
	conv_lookup_by_build_id(&lookup, &wanted);
	conv_lookup_on_servers(&lookup, &wanted);
	return conv_lookup_finish(&lookup, CONV_BINARY_ABSENT, recorded_path,
				  "cannot find this binary",
				  "name its folder with --search-path or --sysroot", ret);
}

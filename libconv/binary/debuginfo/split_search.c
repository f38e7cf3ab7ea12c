/* Where .dwp and .dwo files are. */
#include "binary/debuginfo/internal.h"

#include <ctype.h>
#include <dwarf.h>
#include <limits.h>

#include "base/buffer.h"
#include "binary/image/lookup.h"

static struct conv_error *check_any_unit_is_ours(const struct conv_debuginfo *debuginfo,
						 const struct conv_image *file)
{
	conv_vector_for_each(unit, &debuginfo->units) {
		if (conv_table_get(&debuginfo->package.row_by_id, conv_unit_dwo_id(&unit->die)))
			return NULL;
	}
	return conv_error_create(
		CONV_WRONG_BUILD,
		"%s: is stale: it holds no unit of %s; make it again with llvm-dwp",
		conv_image_path(file), conv_image_path(debuginfo->image));
}

static struct conv_error *check_package(const struct conv_image *candidate, void *context)
{
	struct conv_debuginfo *debuginfo = context;
	struct conv_error *error = conv_package_read(&debuginfo->package, candidate);
	if (!error)
		error = check_any_unit_is_ours(debuginfo, candidate);
	if (error)
		conv_package_deinit(&debuginfo->package);
	return error;
}

static struct conv_error *open_named_package(struct conv_debuginfo *debuginfo, const char *path)
{
	struct conv_image *file;
	CONV_TRY(conv_image_open_as(path, CONV_ROLE_PART, &file));
	struct conv_error *error = check_package(file, debuginfo);
	if (error)
		conv_image_destroy(file);
	else
		debuginfo->package.part.file = file;
	return error;
}

/* Tries PATH.dwp, and for X.debug also X.dwp. */
static void try_package_of(struct conv_lookup *lookup, const char *path)
{
	conv_lookup_try(lookup, "%s.dwp", path);
	if (conv_ends_with(path, ".debug"))
		conv_lookup_try(lookup, "%.*s.dwp", (int)(strlen(path) - strlen(".debug")), path);
}

static void try_installed_package(struct conv_lookup *lookup, const char *binary_path)
{
	CONV_AUTO_BUFFER struct conv_buffer path = { 0 };
	conv_buffer_format(&path, "%s.dwp", binary_path);
	const char *name = conv_buffer_text(&path);
	conv_lookup_in_sysroot(lookup, name);
	conv_lookup_try(lookup, "%s", name);
	conv_lookup_in_debug_folders(lookup, conv_file_name(name));
	conv_lookup_in_debug_folders(lookup, name);
	lookup->out_of_memory |= path.failed;
}

static void try_packages(struct conv_lookup *lookup, const struct conv_image *image)
{
	try_package_of(lookup, conv_image_path(image));
	try_package_of(lookup, conv_image_path(conv_image_debug_file(image)));
	char resolved[PATH_MAX];
	const char *real = realpath(conv_image_path(image), resolved);
	try_installed_package(lookup, real ? real : conv_image_path(image));
	if (conv_image_recorded_path(image))
		try_installed_package(lookup, conv_image_recorded_path(image));
}

static bool has_skeletons(struct conv_debuginfo *debuginfo)
{
	conv_vector_for_each(unit, &debuginfo->units) {
		if (conv_skeleton_dwo_name(debuginfo, &unit->die))
			return true;
	}
	return false;
}

/* Build systems name one for every binary, so only a file that cannot be opened is an error. */
static struct conv_error *check_unused_package(const struct conv_debuginfo *debuginfo)
{
	const char *path = conv_image_search(debuginfo->image)->dwp;
	if (!path)
		return NULL;
	struct conv_image *file;
	CONV_TRY(conv_image_open_as(path, CONV_ROLE_PART, &file));
	conv_image_destroy(file);
	conv_warn(debuginfo->options.log, CONV_WRONG_BUILD,
		  "%s: is not used, since %s has no split debug info; leave out {dwp}", path,
		  conv_image_path(debuginfo->image));
	return NULL;
}

struct conv_error *conv_split_find_package(struct conv_debuginfo *debuginfo)
{
	if (!has_skeletons(debuginfo))
		return check_unused_package(debuginfo);
	struct conv_lookup *lookup = &debuginfo->package_lookup;
	*lookup = (struct conv_lookup){
		.search = conv_image_search(debuginfo->image),
		.role = CONV_ROLE_PART,
		.check = check_package,
		.context = debuginfo,
	};
	if (lookup->search->dwp)
		return open_named_package(debuginfo, lookup->search->dwp);
	try_packages(lookup, debuginfo->image);
	debuginfo->package.part.file = lookup->found;
	lookup->found = NULL;
	return lookup->out_of_memory ? conv_error_no_memory() : NULL;
}

struct wish {
	struct conv_debuginfo *debuginfo;
	Dwarf_Die *skeleton;
	struct conv_split_unit *split;
};

static struct conv_error *check_dwo(const struct conv_image *candidate, void *context)
{
	const struct wish *wish = context;
	struct conv_dwarf_data *data = &wish->split->part.data;
	struct conv_error *error = conv_dwarf_data_read(data, candidate, true);
	if (!error)
		error = conv_split_unit_open(wish->split, wish->debuginfo, wish->skeleton,
					     &data->sections, conv_image_path(candidate));
	if (error)
		conv_split_unit_deinit(wish->split);
	return error;
}

static bool has_drive(const char *path)
{
	return isalpha((unsigned char)path[0]) && path[1] == ':';
}

static bool is_absolute(const char *path)
{
	return path[0] == '/' || path[0] == '\\' || has_drive(path);
}

/* A path from Windows is sought with slashes and without its drive. */
static void append_path(struct conv_buffer *buffer, const struct conv_image *image,
			const char *path)
{
	bool is_windows = conv_image_kind(image) == CONV_IMAGE_WINDOWS;
	if (is_windows && has_drive(path))
		path += strlen("C:");
	for (; *path; path++)
		conv_buffer_append(buffer, is_windows && *path == '\\' ? "/" : path, 1);
}

static void try_dwo_files(struct conv_lookup *lookup, const struct conv_debuginfo *debuginfo,
			  Dwarf_Die *skeleton)
{
	const struct conv_image *image = debuginfo->image;
	const char *given = conv_skeleton_dwo_name(debuginfo, skeleton);
	Dwarf_Attribute attribute;
	const char *folder =
		conv_attribute_text(debuginfo, dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	CONV_AUTO_BUFFER struct conv_buffer path = { 0 };
	if (folder && *folder && !is_absolute(given)) {
		append_path(&path, image, folder);
		conv_buffer_append_text(&path, "/");
	}
	size_t folder_length = path.bytes.count;
	append_path(&path, image, given);
	const char *as_built = conv_buffer_text(&path);
	lookup->out_of_memory |= path.failed;
	if (path.failed)
		return;
	const char *name = as_built + folder_length;

	conv_lookup_in_sysroot(lookup, as_built);
	conv_lookup_try(lookup, "%s", as_built);
	/* The build folder may have moved as a whole, or its files may have been gathered. */
	const struct conv_image *neighbours[] = { image, conv_image_debug_file(image) };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(neighbours); i++) {
		if (name[0] != '/')
			conv_lookup_beside(lookup, conv_image_path(neighbours[i]), name);
		conv_lookup_beside(lookup, conv_image_path(neighbours[i]), conv_file_name(name));
	}
	conv_lookup_in_paths(lookup, as_built);
}

static struct conv_error *open_from_package(const struct wish *wish, uint64_t id)
{
	const struct conv_package *package = &wish->debuginfo->package;
	CONV_AUTO_VECTOR struct conv_debug_sections sections = { 0 };
	CONV_TRY(conv_package_sections(package, id, &sections));
	return conv_split_unit_open(wish->split, wish->debuginfo, wish->skeleton, &sections,
				    conv_image_path(package->part.file));
}

struct conv_error *conv_split_find_unit(struct conv_debuginfo *debuginfo, Dwarf_Die *skeleton,
					struct conv_split_unit *split)
{
	struct wish wish = { debuginfo, skeleton, split };
	uint64_t id = conv_unit_dwo_id(skeleton);
	if (conv_table_get(&debuginfo->package.row_by_id, id))
		return open_from_package(&wish, id);
	if (!*conv_skeleton_dwo_name(debuginfo, skeleton))
		return conv_dwarf_error(debuginfo, skeleton,
					"the name of its .dwo file cannot be read");

	CONV_AUTO_BUFFER struct conv_buffer problem = { 0 };
	conv_buffer_format(&problem, "its split debug info %s was not found",
			   conv_skeleton_dwo_name(debuginfo, skeleton));
	if (debuginfo->package.part.file)
		conv_buffer_format(&problem, ", and %s is stale or incomplete",
				   conv_image_path(debuginfo->package.part.file));
	CONV_TRY(conv_buffer_status(&problem));

	CONV_AUTO_LOOKUP struct conv_lookup lookup = {
		.search = conv_image_search(debuginfo->image),
		.role = CONV_ROLE_PART,
		.check = check_dwo,
		.context = &wish,
	};
	try_dwo_files(&lookup, debuginfo, skeleton);
	conv_lookup_include(&lookup, &debuginfo->package_lookup);
	CONV_TRY(conv_lookup_finish(
		&lookup, CONV_NO_DEBUG_INFO, conv_image_path(debuginfo->image),
		conv_buffer_text(&problem),
		"name its folder with {search_path} or a package with {dwp}, or do "
		"without its code by {skip_missing_dwo}",
		&split->part.file));
	/* A program can have more .dwo files than a process can have descriptors. */
	conv_image_close_file(split->part.file);
	return NULL;
}

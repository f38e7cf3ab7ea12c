/*
 * The file to which dwz moves what several binaries share. libdw's own search knows nothing of our
 * search paths, and when it fails, functions silently lose their names.
 */
#include "binary/debuginfo/files.h"

#include "base/buffer.h"
#include "binary/image/lookup.h"

#define DEBUG_FOLDER "/usr/lib/debug/"

struct reference {
	const char *name; /* NULL if there is none */
	struct conv_build_id id;
};

struct wish {
	struct reference reference;
	struct conv_dwarf_data *data;
};

/* DWARF 5's form of the link. Both files have the section, with the same checksum. */
static struct reference read_supplement(const struct conv_dwarf_data *data, bool is_supplement)
{
	struct conv_cursor section = conv_dwarf_data_section(data, ".debug_sup");
	conv_cursor_u16(&section); /* the version */
	if (section.left == 0 || conv_cursor_u8(&section) != is_supplement)
		return (struct reference){ 0 };
	const char *name = conv_cursor_string(&section);
	struct conv_cursor id = conv_cursor_split(&section, conv_read_leb128(&section, false));
	return (struct reference){ name, conv_build_id_from(id.next, id.left) };
}

static struct reference read_reference(const struct conv_image *file,
				       const struct conv_dwarf_data *data)
{
	struct conv_cursor section = conv_image_plain_section(file, ".gnu_debugaltlink");
	if (section.left == 0)
		return read_supplement(data, false);
	const char *name = conv_cursor_string(&section);
	return (struct reference){ name, conv_build_id_from(section.next, section.left) };
}

static struct conv_error *check_candidate(const struct conv_image *candidate, void *context)
{
	const struct wish *wish = context;
	struct conv_error *error = conv_dwarf_data_read(wish->data, candidate, false);
	if (!error) {
		struct reference own = read_supplement(wish->data, true);
		error = conv_check_build_id(conv_image_path(candidate),
					    own.name ? &own.id : conv_image_build_id(candidate),
					    &wish->reference.id);
	}
	if (error)
		conv_dwarf_data_deinit(wish->data);
	return error;
}

static void try_name(struct conv_lookup *lookup, const char *debug_path, const char *name)
{
	if (name[0] == '/') {
		conv_lookup_in_sysroot(lookup, name);
		conv_lookup_try(lookup, "%s", name);
	} else {
		conv_lookup_beside(lookup, debug_path, name);
	}
	/* A debug package may have been unpacked anywhere. */
	const char *folder = strstr(debug_path, DEBUG_FOLDER);
	if (folder && conv_starts_with(name, DEBUG_FOLDER))
		conv_lookup_try(lookup, "%.*s%s", (int)(folder - debug_path), debug_path, name);
	conv_lookup_beside(lookup, debug_path, conv_file_name(name));
	conv_lookup_in_paths(lookup, name);
}

/* libdw refuses a file that has only strings, as dwz writes when no entries are shared. */
static bool make_acceptable(struct conv_dwarf_data *data)
{
	static const uint8_t nothing[1];
	struct conv_debug_section lines = { ".debug_line", nothing, sizeof(nothing) };
	return conv_dwarf_data_section(data, lines.name).left > 0 ||
	       conv_vector_push(&data->sections, lines);
}

struct conv_error *conv_alternate_find(const struct conv_image *image,
				       const struct conv_dwarf_data *data,
				       struct conv_dwarf_part *ret)
{
	const struct conv_image *file = conv_image_debug_file(image);
	struct wish wish = { read_reference(file, data), &ret->data };
	if (!wish.reference.name)
		return NULL;
	CONV_AUTO_BUFFER struct conv_buffer problem = { 0 };
	conv_buffer_format(&problem, "dwz moved part of its debug info to %s, which was not found",
			   wish.reference.name);
	CONV_TRY(conv_buffer_status(&problem));

	CONV_AUTO_LOOKUP struct conv_lookup lookup = {
		.search = conv_image_search(image),
		.role = CONV_ROLE_PART,
		.check = check_candidate,
		.context = &wish,
	};
	try_name(&lookup, conv_image_path(file), wish.reference.name);
	conv_lookup_by_build_id(&lookup, &wish.reference.id);
	conv_lookup_on_servers(&lookup, &wish.reference.id);
	struct conv_error *error = conv_lookup_finish(
		&lookup, CONV_NO_DEBUG_INFO, conv_image_path(file), conv_buffer_text(&problem),
		"install that file, or name its folder with {search_path}", &ret->file);
	if (error)
		return error;
	return make_acceptable(&ret->data) ? NULL : conv_error_no_memory();
}

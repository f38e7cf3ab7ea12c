#include "binary/image/debug_match.h"

#include <isa-l/crc.h>

#include "binary/image/debug_sections.h"
#include "binary/image/format.h"
#include "binary/image/lookup.h"

struct conv_debug_link conv_image_debug_link(const struct conv_image *binary)
{
	struct conv_cursor section = conv_image_plain_section(binary, ".gnu_debuglink");
	struct conv_debug_link link = { .name = conv_cursor_string(&section) };
	conv_cursor_take(&section, 3 - strlen(link.name) % 4);
	link.checksum = conv_cursor_u32(&section);
	if (section.overrun || !*link.name)
		link.name = NULL;
	return link;
}

static struct conv_error *mismatch(const struct conv_image *binary, const struct conv_image *debug,
				   const char *evidence)
{
	return conv_error_create(CONV_WRONG_BUILD,
				 "%s: is not the debug file of %s: %s; get the file from the build "
				 "that ran",
				 debug->path, binary->path, evidence);
}

static bool has_same_layout(const struct conv_image *binary, const struct conv_image *debug)
{
	if (binary->machine != debug->machine ||
	    (!binary->lacks_section_table && binary->sections.count != debug->sections.count))
		return false;
	conv_vector_for_each(theirs, &debug->sections) {
		const struct conv_code_section *ours =
			conv_image_section_at(binary, theirs->link_addr);
		if (!ours || theirs->size > ours->size - (theirs->link_addr - ours->link_addr))
			return false;
		if (!binary->lacks_section_table && theirs->size != ours->size)
			return false;
	}
	return debug->sections.count > 0;
}

static bool holds_code(const struct conv_image *debug)
{
	conv_vector_for_each(section, &debug->sections) {
		if (!section->bytes)
			return false;
	}
	return true;
}

/* The layouts are the same, and both files hold code. */
static bool has_same_code(const struct conv_image *binary, const struct conv_image *debug)
{
	conv_vector_for_each(theirs, &debug->sections) {
		const struct conv_code_section *ours =
			conv_image_section_at(binary, theirs->link_addr);
		const uint8_t *bytes = ours->bytes + (theirs->link_addr - ours->link_addr);
		if (memcmp(bytes, theirs->bytes, theirs->size) != 0)
			return false;
	}
	return true;
}

/* True if it cannot be read: that is for those to report who need its bytes. */
static bool has_checksum(const struct conv_image *debug, uint32_t checksum)
{
	uint32_t sum = 0;
	for (struct conv_cursor rest = conv_cursor_over(debug->bytes, debug->size);
	     rest.left > 0;) {
		struct conv_cursor step =
			conv_cursor_split(&rest, CONV_MIN(rest.left, (size_t)CONV_BORROW_STEP));
		CONV_AUTO_FREE uint8_t *copy = NULL;
		struct conv_error *error = conv_image_borrow(debug, &step, &copy);
		if (error) {
			conv_error_destroy(error);
			return true;
		}
		sum = crc32_gzip_refl(sum, step.next, step.left);
	}
	return sum == checksum;
}

/* Tools such as dwz change a debug file for good reasons, so a changed one is still used. */
static void warn_if_changed(const struct conv_image *binary, const struct conv_image *debug,
			    const struct conv_log *log)
{
	struct conv_debug_link link = conv_image_debug_link(binary);
	if (link.name && strcmp(link.name, conv_file_name(debug->path)) == 0 &&
	    !has_checksum(debug, link.checksum))
		conv_warn(log, CONV_DAMAGED,
			  "%s: has the build id of %s, but not the checksum in its debug link; "
			  "unless it was changed on purpose, copy it again",
			  debug->path, binary->path);
}

static struct conv_error *check_without_build_ids(const struct conv_image *binary,
						  const struct conv_image *debug,
						  const struct conv_log *log)
{
	if (holds_code(debug))
		return has_same_code(binary, debug) ? NULL
						    : mismatch(binary, debug, "their code differs");
	struct conv_debug_link link = conv_image_debug_link(binary);
	if (link.name && !has_checksum(debug, link.checksum))
		return mismatch(binary, debug, "its checksum is not the one in the debug link");
	if (!link.name)
		conv_warn(log, CONV_WRONG_BUILD,
			  "%s: only the layout of its code shows that it belongs to %s; link with "
			  "-Wl,--build-id to be sure",
			  debug->path, binary->path);
	return NULL;
}

struct conv_error *conv_check_debug_file(const struct conv_image *binary,
					 const struct conv_image *debug, const struct conv_log *log)
{
	bool have_ids = binary->build_id.size > 0 && debug->build_id.size > 0;
	if (have_ids)
		CONV_TRY(conv_check_build_id(debug->path, &debug->build_id, &binary->build_id));
	bool has_dwarf;
	CONV_TRY(conv_image_has_dwarf(debug, &has_dwarf));
	if (!has_dwarf)
		return conv_error_create(
			CONV_NO_DEBUG_INFO,
			"%s: has no DWARF debug info; name the unstripped binary, or "
			"what `objcopy --only-keep-debug` made of it",
			debug->path);
	/* Even with equal ids: tools that rewrite a binary after linking keep its id. */
	if (!has_same_layout(binary, debug))
		return mismatch(binary, debug, "their code is laid out differently");
	if (!have_ids)
		return check_without_build_ids(binary, debug, log);
	warn_if_changed(binary, debug, log);
	return NULL;
}

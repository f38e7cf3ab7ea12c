/* What has to be done before libdw is let at an entry or a string. */
#include "binary/debuginfo/internal.h"

#include <dwarf.h>

enum {
	LEB128_SIZE_MAX = 10,
	VALUE_SIZE_MAX = 16,
	ABBREVIATIONS_MAX = 1 << 16,
};

/* Each value is loaded just before libdw steps over it, along with what follows it. */
static int load_value(Dwarf_Attribute *attribute, void *file)
{
	conv_image_load(file, attribute->valp, LEB128_SIZE_MAX + VALUE_SIZE_MAX + CONV_GUARD_SIZE);
	Dwarf_Attribute value = *attribute;
	if (value.form == DW_FORM_indirect) {
		struct conv_cursor rest = conv_cursor_over(value.valp, LEB128_SIZE_MAX);
		value.form = (unsigned)conv_read_leb128(&rest, false);
		value.valp += LEB128_SIZE_MAX - rest.left;
	}
	Dwarf_Block block;
	switch (value.form) {
	case DW_FORM_string:
		conv_image_load_string(file, (const char *)value.valp);
		break;
	case DW_FORM_block:
	case DW_FORM_block1:
	case DW_FORM_block2:
	case DW_FORM_block4:
	case DW_FORM_exprloc:
		if (dwarf_formblock(&value, &block) == 0)
			conv_image_load(file, block.data, block.length + CONV_GUARD_SIZE);
		break;
	default:
		break;
	}
	return DWARF_CB_OK;
}

/* libdw reads a unit's abbreviations up to the one that it needs. Compilers number them in order.
 */
static bool read_abbreviation(struct conv_debuginfo *debuginfo, Dwarf_Die *die)
{
	struct conv_cursor entry = conv_cursor_over(die->addr, LEB128_SIZE_MAX);
	uint64_t code = conv_read_leb128(&entry, false);
	uint64_t unit = (uintptr_t)die->cu;
	return code <= conv_table_get(&debuginfo->highest_codes, unit) ||
	       (conv_dwarf_read_abbreviation(die, CONV_MIN(code, (uint64_t)ABBREVIATIONS_MAX)) &&
		conv_table_set(&debuginfo->highest_codes, unit, code));
}

bool conv_entry_load(struct conv_debuginfo *debuginfo, Dwarf_Die *die)
{
	const struct conv_image *file = debuginfo->data.file;
	conv_image_load(file, die->addr, LEB128_SIZE_MAX + CONV_GUARD_SIZE);
	if (debuginfo->lacked_memory || !read_abbreviation(debuginfo, die)) {
		debuginfo->lacked_memory = true;
		return false;
	}
	if (conv_image_holds(file, die->addr))
		dwarf_getattrs(die, load_value, (void *)file, 0);
	return true;
}

const char *conv_attribute_text(const struct conv_debuginfo *debuginfo, Dwarf_Attribute *attribute)
{
	const char *text = dwarf_formstring(attribute);
	conv_image_load_string(debuginfo->data.file, text);
	if (debuginfo->package.part.file)
		conv_image_load_string(debuginfo->package.part.file, text);
	return text;
}

struct conv_error *conv_debuginfo_status(const struct conv_debuginfo *debuginfo)
{
	if (debuginfo->lacked_memory)
		return conv_error_no_memory();
	if (debuginfo->package.part.file)
		CONV_TRY(conv_image_status(debuginfo->package.part.file));
	return conv_image_status(conv_image_debug_file(debuginfo->image));
}

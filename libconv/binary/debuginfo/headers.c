#include "binary/debuginfo/headers.h"

enum {
	SIGNATURE_SIZE = 8
};

/* Takes what follows the fields that all units have. `size` is that of the whole unit. */
static bool take_fields_of_type(struct conv_cursor *unit, uint64_t size,
				const struct conv_unit_header *header)
{
	switch (header->type) {
	case DW_UT_compile:
	case DW_UT_partial:
		return true;
	case DW_UT_skeleton:
	case DW_UT_split_compile:
		conv_cursor_take(unit, SIGNATURE_SIZE);
		return true;
	case DW_UT_type:
	case DW_UT_split_type: {
		conv_cursor_take(unit, SIGNATURE_SIZE);
		uint64_t type_offset = conv_cursor_integer(unit, header->encoding.offset_size);
		return type_offset >= size - unit->left && type_offset < size;
	}
	default:
		return false;
	}
}

bool conv_unit_header_at(struct conv_unit_sections sections, uint64_t offset,
			 struct conv_unit_header *ret)
{
	*ret = (struct conv_unit_header){ .offset = offset, .type = DW_UT_compile };
	struct conv_unit_encoding *encoding = &ret->encoding;
	struct conv_cursor rest = conv_cursor_at(sections.info, offset);
	struct conv_cursor unit = conv_take_contribution(&rest, &encoding->offset_size);
	ret->end = sections.info.left - rest.left;
	encoding->version = conv_cursor_u16(&unit);
	if (encoding->version < 2 || encoding->version > 5)
		return false;

	if (encoding->version == 5) {
		ret->type = conv_cursor_u8(&unit);
		encoding->address_size = conv_cursor_u8(&unit);
	}
	ret->abbreviations = conv_cursor_at(sections.abbreviations,
					    conv_cursor_integer(&unit, encoding->offset_size));
	if (encoding->version < 5)
		encoding->address_size = conv_cursor_u8(&unit);
	bool is_known = take_fields_of_type(&unit, ret->end - offset, ret);
	ret->first_entry = ret->end - unit.left;
	return is_known && !unit.overrun && ret->abbreviations.left > 0 &&
	       (encoding->address_size == 4 || encoding->address_size == 8);
}

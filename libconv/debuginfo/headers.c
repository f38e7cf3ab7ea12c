#include "debuginfo/headers.h"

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
		ret->first_entry = ret->end;
		if (ret->type == CONV_FILLER_UNIT)
			return true;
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

static bool starts_unit_or_ends(struct conv_unit_sections sections, uint64_t offset)
{
	struct conv_unit_header header;
	return sections.info.left - offset < CONV_SMALLEST_UNIT ||
	       conv_unit_header_at(sections, offset, &header);
}

/* Entries can look like one header by chance, but hardly like one that leads to another. */
static uint64_t search_unit(struct conv_unit_sections sections, uint64_t start, uint64_t end)
{
	for (uint64_t offset = start; offset < end; offset++) {
		struct conv_unit_header header;
		if (conv_unit_header_at(sections, offset, &header) &&
		    header.first_entry < header.end && starts_unit_or_ends(sections, header.end))
			return offset;
	}
	return end;
}

/* Where the chain goes on after the bad header at `offset`. Its length may well be right. */
static uint64_t find_next_unit(struct conv_unit_sections sections, uint64_t offset)
{
	uint8_t offset_size;
	struct conv_cursor rest = conv_cursor_at(sections.info, offset);
	conv_take_contribution(&rest, &offset_size);
	uint64_t end = sections.info.left - rest.left;
	if (!rest.overrun && end - offset >= CONV_SMALLEST_UNIT &&
	    starts_unit_or_ends(sections, end))
		return end;
	return search_unit(sections, offset + CONV_SMALLEST_UNIT, sections.info.left);
}

static uint8_t *put(uint8_t *place, uint64_t value, size_t size)
{
	memcpy(place, &value, size);
	return place + size;
}

/* The zeros keep other units' references from reading entries by the wrong abbreviations. */
static void put_filler(uint8_t *place, uint64_t size)
{
	const uint8_t *end = place + size;
	memset(place, 0, size);
	size_t length_size = size < DWARF3_LENGTH_MIN_ESCAPE_CODE ? 4 : 8;
	if (length_size == 8)
		place = put(place, DWARF3_LENGTH_64_BIT, sizeof(uint32_t));
	place = put(place, end - place - length_size, length_size);
	place = put(place, 5, sizeof(uint16_t)); /* the version */
	put(place, CONV_FILLER_UNIT, sizeof(uint8_t));
}

void conv_units_mend(struct conv_unit_sections sections, uint8_t *info)
{
	struct conv_unit_header previous = { 0 };
	for (uint64_t offset = 0; sections.info.left - offset >= CONV_SMALLEST_UNIT;) {
		struct conv_unit_header header;
		if (conv_unit_header_at(sections, offset, &header)) {
			previous = header;
			offset = header.end;
			continue;
		}
		/* The fault may be that the previous unit claims to be longer than it is. */
		uint64_t start = previous.offset;
		uint64_t end = search_unit(sections, previous.first_entry, offset);
		if (end == offset) {
			start = offset;
			end = find_next_unit(sections, offset);
		}
		put_filler(info + start, end - start);
		offset = start;
	}
}

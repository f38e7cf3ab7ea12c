#include "binary/debuginfo/line_header.h"

struct conv_cursor conv_line_program_at(const struct conv_image *file, struct conv_cursor section,
					uint64_t offset)
{
	struct conv_cursor start = conv_cursor_at(section, offset);
	conv_image_load(file, start.next, sizeof(uint32_t) + sizeof(uint64_t));
	struct conv_cursor rest = start;
	uint8_t offset_size;
	conv_take_contribution(&rest, &offset_size);
	return conv_cursor_split(&start, rest.overrun ? 0 : start.left - rest.left);
}

bool conv_line_header_of(struct conv_cursor program, struct conv_line_header *ret)
{
	*ret = (struct conv_line_header){ 0 };
	struct conv_unit_encoding *encoding = &ret->encoding;
	ret->code = conv_take_contribution(&program, &encoding->offset_size);
	encoding->version = conv_cursor_u16(&ret->code);
	if (encoding->version >= 5) {
		encoding->address_size = conv_cursor_u8(&ret->code);
		conv_cursor_u8(&ret->code); /* the size of segment selectors */
	}
	uint64_t size = conv_cursor_integer(&ret->code, encoding->offset_size);
	struct conv_cursor fields = conv_cursor_split(&ret->code, size);
	ret->address_step = conv_cursor_u8(&fields);
	/* More than one is for VLIW processors, whose addresses advance by other rules. */
	uint8_t operations_per_instruction = encoding->version >= 4 ? conv_cursor_u8(&fields) : 1;
	conv_cursor_u8(&fields); /* default is_stmt */
	int line_base = conv_cursor_u8(&fields);
	ret->line_base = line_base > INT8_MAX ? line_base - 256 : line_base;
	ret->line_range = conv_cursor_u8(&fields);
	ret->opcode_base = conv_cursor_u8(&fields);
	ret->operand_counts = conv_cursor_take(&fields, ret->opcode_base - 1U);
	ret->names = fields;
	return encoding->version >= 2 && encoding->version <= 5 && !fields.overrun &&
	       ret->address_step > 0 && operations_per_instruction <= 1 && ret->line_range > 0;
}

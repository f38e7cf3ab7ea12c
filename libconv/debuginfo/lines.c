#include "debuginfo/lines.h"

#include <dwarf.h>
#include <inttypes.h>

#include "debuginfo/leb128.h"
#include "image/search.h"

struct line_program {
	struct conv_line_table *table;
	const struct conv_image *image;
	struct conv_cursor code;

	uint8_t address_step;
	int line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	const uint8_t *operand_counts; /* of the standard opcodes, from opcode 1 */

	struct conv_line_row row;
	size_t first_row; /* of the sequence being read */
	uint32_t opening_line;
};

void conv_line_table_deinit(struct conv_line_table *table)
{
	conv_vector_deinit(&table->rows);
	conv_vector_deinit(&table->sequences);
}

/* Profiles name no files, so the header's file tables are skipped. False if it is malformed. */
static bool read_header(struct line_program *program, struct conv_cursor input)
{
	uint64_t length = conv_cursor_u32(&input);
	size_t offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
	if (offset_size == 8)
		length = conv_cursor_u64(&input);
	program->code = conv_cursor_split(&input, length);

	uint16_t version = conv_cursor_u16(&program->code);
	if (version >= 5)
		conv_cursor_take(&program->code, 2); /* address and segment selector sizes */
	uint64_t header_size = conv_cursor_integer(&program->code, offset_size);
	struct conv_cursor header = conv_cursor_split(&program->code, header_size);
	program->address_step = conv_cursor_u8(&header);
	if (version >= 4)
		conv_cursor_u8(&header); /* operations per instruction */
	conv_cursor_u8(&header);	 /* default is_stmt */
	int line_base = conv_cursor_u8(&header);
	program->line_base = line_base > INT8_MAX ? line_base - 256 : line_base;
	program->line_range = conv_cursor_u8(&header);
	program->opcode_base = conv_cursor_u8(&header);
	program->operand_counts = conv_cursor_take(&header, program->opcode_base - 1U);
	return version >= 2 && version <= 5 && !header.overrun && program->line_range > 0;
}

/* This and the three below return false if out of memory. */
static bool add_row(struct line_program *program)
{
	struct conv_line_table *table = program->table;
	if (table->rows.count == program->first_row)
		program->opening_line = program->row.line;
	else if (conv_vector_last(&table->rows)->link_addr == program->row.link_addr)
		table->rows.count--;
	bool added = conv_vector_push(&table->rows, program->row);
	program->row.discriminator = 0;
	return added;
}

static bool end_sequence(struct line_program *program)
{
	struct conv_line_table *table = program->table;
	struct conv_line_sequence sequence = {
		.end = program->row.link_addr,
		.first_row = program->first_row,
		.row_count = table->rows.count - program->first_row,
		.opening_line = program->opening_line,
	};
	program->row = (struct conv_line_row){ .line = 1 };
	if (sequence.row_count == 0)
		return true;
	sequence.start = table->rows.items[sequence.first_row].link_addr;
	if (sequence.start >= sequence.end ||
	    !conv_image_section_at(program->image, sequence.start)) {
		table->rows.count = sequence.first_row;
		return true;
	}
	program->first_row = table->rows.count;
	return conv_vector_push(&table->sequences, sequence);
}

static bool run_extended_opcode(struct line_program *program)
{
	uint64_t size = conv_read_leb128(&program->code, false);
	struct conv_cursor operation = conv_cursor_split(&program->code, size);
	switch (conv_cursor_u8(&operation)) {
	case DW_LNE_end_sequence:
		return end_sequence(program);
	case DW_LNE_set_address:
		program->row.link_addr =
			conv_cursor_integer(&operation, CONV_MIN(operation.left, sizeof(uint64_t)));
		return true;
	case DW_LNE_set_discriminator:
		program->row.discriminator = (uint32_t)conv_read_leb128(&operation, false);
		return true;
	default:
		return true;
	}
}

static void advance_address(struct line_program *program, uint64_t steps)
{
	program->row.link_addr += steps * program->address_step;
}

static bool run_opcode(struct line_program *program, uint8_t opcode)
{
	if (opcode >= program->opcode_base) {
		int special = opcode - program->opcode_base;
		advance_address(program, special / program->line_range);
		program->row.line += program->line_base + special % program->line_range;
		return add_row(program);
	}
	switch (opcode) {
	case 0:
		return run_extended_opcode(program);
	case DW_LNS_copy:
		return add_row(program);
	case DW_LNS_advance_pc:
		advance_address(program, conv_read_leb128(&program->code, false));
		return true;
	case DW_LNS_advance_line:
		program->row.line += (uint32_t)conv_read_leb128(&program->code, true);
		return true;
	case DW_LNS_const_add_pc:
		advance_address(program, (UINT8_MAX - program->opcode_base) / program->line_range);
		return true;
	case DW_LNS_fixed_advance_pc:
		program->row.link_addr += conv_cursor_u16(&program->code);
		return true;
	default:
		for (int i = 0; i < program->operand_counts[opcode - 1]; i++)
			conv_read_leb128(&program->code, false);
		return true;
	}
}

static int compare_sequences(const void *left, const void *right)
{
	const struct conv_line_sequence *a = left;
	const struct conv_line_sequence *b = right;
	if (a->end != b->end)
		return CONV_COMPARE(a->end, b->end);
	return CONV_COMPARE(a->first_row, b->first_row);
}

struct conv_error *conv_line_table_read(struct conv_line_table *table,
					const struct conv_image *image, struct conv_cursor section,
					uint64_t offset)
{
	struct line_program program = { .table = table, .image = image, .row.line = 1 };
	bool valid = read_header(&program, conv_cursor_at(section, offset));
	while (valid && program.code.left > 0) {
		if (!run_opcode(&program, conv_cursor_u8(&program.code)))
			return conv_error_no_memory();
	}
	if (!valid || program.code.overrun)
		return conv_error_create(
			CONV_DAMAGED,
			"%s: the line table at offset %#" PRIx64
			" of .debug_line is damaged; copy or link the binary again",
			conv_image_path(conv_image_debug_file(image)), offset);
	conv_vector_sort(&table->sequences, compare_sequences);
	return NULL;
}

static bool sequence_ends_by(const void *item, const void *link_addr)
{
	const struct conv_line_sequence *sequence = item;
	return sequence->end <= *(const uint64_t *)link_addr;
}

static bool row_starts_by(const void *item, const void *link_addr)
{
	const struct conv_line_row *row = item;
	return row->link_addr <= *(const uint64_t *)link_addr;
}

static const struct conv_line_sequence *find_sequence(const struct conv_line_table *table,
						      uint64_t link_addr)
{
	size_t index = conv_vector_partition(&table->sequences, sequence_ends_by, &link_addr);
	if (index == table->sequences.count || table->sequences.items[index].start > link_addr)
		return NULL;
	return &table->sequences.items[index];
}

uint32_t conv_line_table_opening_line(const struct conv_line_table *table, uint64_t link_addr)
{
	const struct conv_line_sequence *sequence = find_sequence(table, link_addr);
	return sequence ? sequence->opening_line : 0;
}

const struct conv_line_row *conv_line_table_find(struct conv_line_table *table, uint64_t link_addr,
						 uint64_t *end)
{
	const struct conv_line_sequence *sequence = find_sequence(table, link_addr);
	if (!sequence)
		return NULL;
	const struct conv_line_row *rows = &table->rows.items[sequence->first_row];
	/* Most questions are about the row after the latest. */
	size_t index = table->latest_index + 1;
	if (index + 1 >= sequence->row_count || rows[index].link_addr > link_addr ||
	    rows[index + 1].link_addr <= link_addr)
		index = conv_partition(rows + 1, sequence->row_count - 1, sizeof(*rows),
				       row_starts_by, &link_addr);
	table->latest_index = index;
	*end = sequence->end;
	if (index + 1 < sequence->row_count)
		*end = CONV_MIN(*end, rows[index + 1].link_addr);
	return &rows[index];
}

#include "binary/debuginfo/lines.h"

#include <dwarf.h>
#include <inttypes.h>

#include "binary/debuginfo/line_header.h"
#include "binary/image/search.h"

struct line_program {
	struct conv_line_table *table;
	const struct conv_image *image;
	struct conv_line_header header;

	struct conv_line_row row;
	uint32_t file;
	uint32_t column;
	size_t first_row; /* of the sequence being read */
	uint32_t opening_line;
	uint32_t opening_file;
	bool has_prologue;
};

void conv_line_table_deinit(struct conv_line_table *table)
{
	conv_vector_deinit(&table->rows);
	conv_vector_deinit(&table->files);
	conv_vector_deinit(&table->columns);
	conv_vector_deinit(&table->sequences);
}

/* This and the three below return false if out of memory. */
static bool add_row(struct line_program *program)
{
	struct conv_line_table *table = program->table;
	if (table->rows.count == program->first_row) {
		program->opening_line = program->row.line;
		program->opening_file = program->file;
	} else if (conv_vector_last(&table->rows)->link_addr == program->row.link_addr &&
		   !table->keeps_all_rows) {
		table->rows.count--;
	}
	if (table->keeps_all_rows) {
		table->files.count = table->columns.count = table->rows.count;
		if (!conv_vector_push(&table->files, program->file) ||
		    !conv_vector_push(&table->columns, program->column))
			return false;
	}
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
		.opening_file = program->opening_file,
		.has_prologue = program->has_prologue,
	};
	program->has_prologue = false;
	program->row = (struct conv_line_row){ .line = 1 };
	program->file = 1;
	program->column = 0;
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
	uint64_t size = conv_read_leb128(&program->header.code, false);
	struct conv_cursor operation = conv_cursor_split(&program->header.code, size);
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
	program->row.link_addr += steps * program->header.address_step;
}

static bool run_opcode(struct line_program *program, uint8_t opcode)
{
	if (opcode >= program->header.opcode_base) {
		int special = opcode - program->header.opcode_base;
		advance_address(program, special / program->header.line_range);
		program->row.line +=
			program->header.line_base + special % program->header.line_range;
		return add_row(program);
	}
	switch (opcode) {
	case 0:
		return run_extended_opcode(program);
	case DW_LNS_copy:
		return add_row(program);
	case DW_LNS_advance_pc:
		advance_address(program, conv_read_leb128(&program->header.code, false));
		return true;
	case DW_LNS_advance_line:
		program->row.line += (uint32_t)conv_read_leb128(&program->header.code, true);
		return true;
	case DW_LNS_set_file:
		program->file = (uint32_t)conv_read_leb128(&program->header.code, false);
		return true;
	case DW_LNS_set_column:
		program->column = (uint32_t)conv_read_leb128(&program->header.code, false);
		return true;
	case DW_LNS_const_add_pc:
		advance_address(program, (UINT8_MAX - program->header.opcode_base) /
						 program->header.line_range);
		return true;
	case DW_LNS_set_prologue_end:
		program->has_prologue = true;
		return true;
	case DW_LNS_fixed_advance_pc:
		program->row.link_addr += conv_cursor_u16(&program->header.code);
		return true;
	default:
		for (int i = 0; i < program->header.operand_counts[opcode - 1]; i++)
			conv_read_leb128(&program->header.code, false);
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

/* Every sequence must be ended. The rows of one that is not would be lost without a word. */
static bool has_open_sequence(const struct line_program *program)
{
	const struct conv_line_table *table = program->table;
	return table->rows.count > program->first_row &&
	       conv_image_section_at(program->image,
				     table->rows.items[program->first_row].link_addr);
}

static struct conv_error *run_program(struct line_program *program, struct conv_cursor section,
				      uint64_t offset)
{
	struct conv_cursor *code = &program->header.code;
	const struct conv_image *file = conv_image_debug_file(program->image);
	struct conv_cursor bytes = conv_line_program_at(file, section, offset);
	CONV_AUTO_FREE uint8_t *copy = NULL;
	CONV_TRY(conv_image_borrow(file, &bytes, &copy));
	bool is_valid = conv_line_header_of(bytes, &program->header);
	while (is_valid && code->left > 0) {
		if (!run_opcode(program, conv_cursor_u8(code)))
			return conv_error_no_memory();
	}
	if (is_valid && !code->overrun && !has_open_sequence(program))
		return NULL;
	return conv_error_create(CONV_DAMAGED,
				 "%s: the line table at offset %#" PRIx64
				 " of .debug_line is damaged; copy or link the binary again",
				 conv_image_path(file), offset);
}

struct conv_error *conv_line_table_read(struct conv_line_table *table,
					const struct conv_image *image, struct conv_cursor section,
					uint64_t offset)
{
	struct line_program program = { .table = table, .image = image, .row.line = 1, .file = 1 };
	struct conv_error *error = run_program(&program, section, offset);
	if (error)
		conv_line_table_deinit(table);
	conv_vector_sort(&table->sequences, compare_sequences);
	return error;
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

static bool row_is_before(const void *item, const void *link_addr)
{
	const struct conv_line_row *row = item;
	return row->link_addr < *(const uint64_t *)link_addr;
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

uint32_t conv_line_table_opening_file(const struct conv_line_table *table, uint64_t link_addr)
{
	const struct conv_line_sequence *sequence = find_sequence(table, link_addr);
	return sequence ? sequence->opening_file : 0;
}

uint32_t conv_line_table_line_of_view(const struct conv_line_table *table, uint64_t link_addr,
				      uint64_t view)
{
	const struct conv_line_sequence *sequence = find_sequence(table, link_addr);
	if (!sequence)
		return 0;
	const struct conv_line_row *rows = &table->rows.items[sequence->first_row];
	size_t first =
		conv_partition(rows, sequence->row_count, sizeof(*rows), row_is_before, &link_addr);
	if (view >= sequence->row_count - first || rows[first + view].link_addr != link_addr)
		return 0;
	return rows[first + view].line;
}

bool conv_line_table_has_prologue(const struct conv_line_table *table, uint64_t link_addr)
{
	const struct conv_line_sequence *sequence = find_sequence(table, link_addr);
	return sequence && sequence->has_prologue;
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

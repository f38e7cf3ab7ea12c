/* The header of a line program, DWARF 2 to 5. lines.h and file_names.h say why it is not libdw's.
 */
#ifndef CONV_BINARY_DEBUGINFO_LINE_HEADER_H
#define CONV_BINARY_DEBUGINFO_LINE_HEADER_H

#include "binary/debuginfo/forms.h"
#include "binary/image/contents.h"

struct conv_line_header {
	struct conv_unit_encoding encoding; /* the size of addresses is given only by DWARF 5 */
	uint8_t address_step;
	int line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	const uint8_t *operand_counts; /* of the standard opcodes, from opcode 1 */
	struct conv_cursor names;      /* of folders and files */
	struct conv_cursor code;
};

/* The bytes of the program at `offset`, of which only the length is loaded. Empty if it is cut off.
 */
struct conv_cursor conv_line_program_at(const struct conv_image *file, struct conv_cursor section,
					uint64_t offset);

/* False if it is malformed. */
bool conv_line_header_of(struct conv_cursor program, struct conv_line_header *ret);

#endif

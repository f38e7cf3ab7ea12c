#include "binary/image/imports.h"

#include <elf.h>

#include "binary/image/debug_sections.h"

/* `names` end in a null byte. NULL if the index or the name is out of range. */
static const char *name_of(struct conv_cursor symbols, struct conv_cursor names, uint32_t index)
{
	conv_cursor_take(&symbols, (uint64_t)index * sizeof(Elf64_Sym));
	uint32_t offset = conv_cursor_u32(&symbols);
	conv_cursor_take(&names, offset);
	return offset > 0 ? (const char *)conv_cursor_take(&names, 1) : NULL;
}

static bool is_terminated(struct conv_cursor names)
{
	size_t size = names.left;
	const uint8_t *bytes = conv_cursor_take(&names, size);
	return size > 0 && bytes[size - 1] == '\0';
}

struct conv_error *conv_image_imports(const struct conv_image *image, struct conv_imports *imports)
{
	static const char *const sections[] = { ".rela.plt", ".rela.dyn" };
	struct conv_cursor symbols = conv_image_plain_section(image, ".dynsym");
	struct conv_cursor names = conv_image_plain_section(image, ".dynstr");
	if (conv_image_machine(image) != CONV_MACHINE_X86_64 || !is_terminated(names))
		return NULL;
	for (size_t i = 0; i < CONV_ARRAY_COUNT(sections); i++) {
		struct conv_cursor table = conv_image_plain_section(image, sections[i]);
		while (table.left >= sizeof(Elf64_Rela)) {
			struct conv_cursor entry = conv_cursor_split(&table, sizeof(Elf64_Rela));
			struct conv_import import = { .slot_link_addr = conv_cursor_u64(&entry) };
			uint32_t type = conv_cursor_u32(&entry);
			if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT)
				import.name = name_of(symbols, names, conv_cursor_u32(&entry));
			if (import.name && !conv_vector_push(imports, import))
				return conv_error_no_memory();
		}
	}
	return NULL;
}

#include "binary/image/file_layout.h"

#include <gelf.h>

#include "binary/image/format.h"

struct conv_error *conv_image_module_sections(const struct conv_image *image,
					      struct conv_code_segments *sections)
{
	Elf *elf;
	CONV_TRY(conv_image_open_debug_sections(image, &elf));
	bool is_whole = true;
	for (Elf_Scn *section = NULL; is_whole && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_size == 0 ||
		    !(header.sh_flags & SHF_ALLOC) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		struct conv_code_segment code = { header.sh_offset, header.sh_size,
						  header.sh_addr };
		is_whole = conv_vector_push(sections, code);
	}
	elf_end(elf);
	return is_whole ? conv_elf_blame_memory(NULL) : conv_error_no_memory();
}

struct conv_error *conv_image_first_load(const struct conv_image *image, uint64_t *link_addr)
{
	Elf *elf;
	CONV_TRY(conv_image_open_debug_sections(image, &elf));
	*link_addr = 0;
	GElf_Phdr header;
	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_LOAD) {
			*link_addr = header.p_vaddr;
			break;
		}
	}
	elf_end(elf);
	return conv_elf_blame_memory(conv_image_check_file(image));
}

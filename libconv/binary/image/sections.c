#include "binary/image/sections.h"

#include "binary/image/format.h"
#include "binary/image/kernel_module.h"

static const char *name_of(Elf *elf, const GElf_Shdr *header)
{
	size_t names;
	const char *name = NULL;
	if (elf_getshdrstrndx(elf, &names) == 0)
		name = elf_strptr(elf, names, header->sh_name);
	return name ? name : "";
}

bool conv_image_has_section(const struct conv_image *image, const char *name)
{
	if (image->format != &conv_elf_format)
		return false;
	Elf *elf = image->format_state;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && strcmp(name_of(elf, &header), name) == 0)
			return true;
	}
	return false;
}

static struct conv_error *copy_from(const struct conv_image *image, Elf *elf, uint32_t type,
				    struct conv_buffer *contents)
{
	bool is_module = image->kind == CONV_IMAGE_KERNEL_MODULE;
	CONV_CLEANUP(conv_module_relocations_deinit) struct conv_module_relocations relocations = {
		0
	};
	if (is_module)
		CONV_TRY(conv_module_find_relocations(elf, &relocations));
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != type ||
		    header.sh_size == 0)
			continue;
		bool is_plain =
			!(header.sh_flags & SHF_COMPRESSED) || elf_compress(section, 0, 0) == 1;
		Elf_Data *data = is_plain ? elf_getdata(section, NULL) : NULL;
		if (!data || !data->d_buf ||
		    (is_module &&
		     !conv_module_relocate(&relocations, section, data->d_buf, data->d_size)))
			return conv_error_create(CONV_DAMAGED, "%s: cannot read section %s; %-s",
						 image->path, name_of(elf, &header),
						 is_plain ? "copy or link the binary again"
							  : "link without compressing it");
		conv_buffer_append(contents, data->d_buf, data->d_size);
	}
	return conv_buffer_status(contents);
}

struct conv_error *conv_image_copy_sections(const struct conv_image *image, uint32_t type,
					    struct conv_buffer *contents)
{
	if (image->format != &conv_elf_format)
		return NULL;
	Elf *elf;
	CONV_TRY(conv_image_open_debug_sections(image, &elf));
	struct conv_error *error = conv_elf_blame_memory(copy_from(image, elf, type, contents));
	elf_end(elf);
	return conv_first_error(conv_image_check_file(image), error);
}

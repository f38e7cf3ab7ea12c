#include "binary/image/kernel_module.h"

/* Code that the kernel frees after loading lies beyond all that stays. */
#define FREED_CODE_BASE UINT64_C(0x50000000)
#define CODE_SIZE_MAX UINT64_C(0x40000000)

static const char *name_of(Elf *elf, const GElf_Shdr *header)
{
	size_t names;
	const char *name = elf_getshdrstrndx(elf, &names) == 0
				   ? elf_strptr(elf, names, header->sh_name)
				   : NULL;
	return name ? name : "";
}

bool conv_elf_is_kernel_module(Elf *elf)
{
	GElf_Ehdr file;
	if (!gelf_getehdr(elf, &file) || file.e_type != ET_REL)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) &&
		    strcmp(name_of(elf, &header), ".gnu.linkonce.this_module") == 0)
			return true;
	}
	return false;
}

/* The loader resizes AArch64's stub sections, and puts them after the code that they serve. */
static bool stays_loaded(const char *name)
{
	return !conv_starts_with(name, ".init") && strcmp(name, ".plt") != 0 &&
	       strcmp(name, ".text.ftrace_trampoline") != 0;
}

/* Executable sections come first in a loaded module, in the order of their headers. */
uint64_t conv_module_lay_out(Elf *elf)
{
	uint64_t kept_size = 0;
	uint64_t freed_size = 0;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header))
			return 0;
		if (!(header.sh_flags & SHF_ALLOC) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		uint64_t alignment = CONV_MAX(header.sh_addralign, 1);
		if (alignment > CODE_SIZE_MAX || header.sh_size > CODE_SIZE_MAX)
			return 0;

		bool is_kept = stays_loaded(name_of(elf, &header));
		uint64_t *size = is_kept ? &kept_size : &freed_size;
		*size = (*size + alignment - 1) / alignment * alignment;
		header.sh_addr = (is_kept ? CONV_MODULE_BASE : FREED_CODE_BASE) + *size;
		*size += header.sh_size;
		if (!is_kept)
			header.sh_flags &= ~(GElf_Xword)SHF_EXECINSTR;
		if (*size > CODE_SIZE_MAX || !gelf_update_shdr(section, &header))
			return 0;
	}
	return kept_size;
}

/* How a relocation changes its field. */
struct patch {
	unsigned int size;
	uint64_t mask;
	unsigned int shift;
	bool is_relative;
};

/* Only what DWARF and direct branches use; other fields do not matter to a profile. */
static struct patch patch_of(GElf_Half machine, GElf_Word type)
{
	bool is_x86 = machine == EM_X86_64;
	if (type == (is_x86 ? R_X86_64_64 : R_AARCH64_ABS64))
		return (struct patch){ .size = 8, .mask = UINT64_MAX };
	if (type == (is_x86 ? R_X86_64_32 : R_AARCH64_ABS32))
		return (struct patch){ .size = 4, .mask = UINT32_MAX };
	if (is_x86 && (type == R_X86_64_PC32 || type == R_X86_64_PLT32))
		return (struct patch){ .size = 4, .mask = UINT32_MAX, .is_relative = true };
	if (!is_x86 && (type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26))
		return (struct patch){
			.size = 4, .mask = 0x3ffffff, .shift = 2, .is_relative = true
		};
	return (struct patch){ 0 };
}

struct relocations {
	Elf *elf;
	GElf_Half machine;
	Elf_Data *entries;
	Elf_Data *symbols;
	Elf_Data *wide_indexes; /* or NULL */
};

/* A symbol of another module counts as lying just before this one. */
static uint64_t symbol_addr(const struct relocations *relocations, size_t index)
{
	GElf_Sym symbol;
	Elf32_Word wide_index = 0;
	if (!gelf_getsymshndx(relocations->symbols, relocations->wide_indexes, (int)index, &symbol,
			      &wide_index) ||
	    symbol.st_shndx == SHN_UNDEF)
		return CONV_MODULE_BASE - 4096;
	size_t section_index = symbol.st_shndx == SHN_XINDEX ? wide_index : symbol.st_shndx;
	GElf_Shdr section;
	if (symbol.st_shndx == SHN_ABS ||
	    !gelf_getshdr(elf_getscn(relocations->elf, section_index), &section))
		return symbol.st_value;
	return section.sh_addr + symbol.st_value;
}

static void apply(const struct relocations *relocations, uint64_t link_addr, uint8_t *bytes,
		  size_t size)
{
	GElf_Rela entry;
	for (int i = 0; gelf_getrela(relocations->entries, i, &entry); i++) {
		struct patch patch = patch_of(relocations->machine, GELF_R_TYPE(entry.r_info));
		if (patch.size == 0 || conv_saturating_add(entry.r_offset, patch.size) > size)
			continue;
		uint64_t value =
			symbol_addr(relocations, GELF_R_SYM(entry.r_info)) + entry.r_addend;
		if (patch.is_relative)
			value -= link_addr + entry.r_offset;
		uint64_t field = 0;
		memcpy(&field, bytes + entry.r_offset, patch.size);
		field = (field & ~patch.mask) | (value >> patch.shift & patch.mask);
		memcpy(bytes + entry.r_offset, &field, patch.size);
	}
}

struct conv_error *conv_module_find_relocations(Elf *elf, struct conv_module_relocations *ret)
{
	ret->elf = elf;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA &&
		    !conv_table_set(&ret->by_target, header.sh_info, elf_ndxscn(section)))
			return conv_error_no_memory();
	}
	return NULL;
}

void conv_module_relocations_deinit(struct conv_module_relocations *all)
{
	conv_table_deinit(&all->by_target);
}

bool conv_module_relocate(const struct conv_module_relocations *all, Elf_Scn *section,
			  uint8_t *bytes, size_t size)
{
	Elf *elf = all->elf;
	size_t index = conv_table_get(&all->by_target, elf_ndxscn(section));
	Elf_Scn *entries = index > 0 ? elf_getscn(elf, index) : NULL;
	GElf_Ehdr file;
	GElf_Shdr target;
	GElf_Shdr header;
	if (!gelf_getshdr(entries, &header) || !gelf_getehdr(elf, &file) ||
	    !gelf_getshdr(section, &target))
		return index == 0;
	Elf_Scn *table = elf_getscn(elf, header.sh_link);
	int wide_table = table ? elf_scnshndx(table) : 0;
	struct relocations relocations = {
		.elf = elf,
		.machine = file.e_machine,
		.entries = elf_getdata(entries, NULL),
		.symbols = elf_getdata(table, NULL),
		.wide_indexes =
			wide_table > 0 ? elf_getdata(elf_getscn(elf, wide_table), NULL) : NULL,
	};
	if (!relocations.entries || !relocations.symbols)
		return false;
	apply(&relocations, target.sh_addr, bytes, size);
	return true;
}

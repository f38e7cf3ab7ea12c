#include "binary/image/debug_sections.h"

#include <dwarf.h>
#include <gelf.h>
#include <inttypes.h>

#include "base/host/workers.h"
#include "binary/image/decompress.h"
#include "binary/image/format.h"
#include "binary/image/kernel_module.h"

/* Location lists and macros are large and of no use here, so they are never decompressed. */
static const char *const wanted_names[] = {
	".debug_info",	      ".debug_types",  ".debug_abbrev",	  ".debug_aranges",
	".debug_addr",	      ".debug_line",   ".debug_line_str", ".debug_str",
	".debug_str_offsets", ".debug_ranges", ".debug_rnglists", ".debug_cu_index",
	".debug_sup",
};

/* Limits on what the sections of one file expand to. Real debug info shrinks some 3 to 30 times. */
enum {
	MEBIBYTE = 1 << 20,
	EXPANDED_MEBIBYTES_ALWAYS_ALLOWED = 512,
	EXPANDED_MEBIBYTES_MAX = 64 << 10,
	EXPANSION_RATIO_MAX = 200,
};

struct section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

/* Moves to the next section that has contents. Start with a zeroed one. */
static bool next_section(Elf *elf, struct section *section)
{
	size_t names;
	if (elf_getshdrstrndx(elf, &names) != 0)
		return false;
	while ((section->handle = elf_nextscn(elf, section->handle))) {
		const GElf_Shdr *header = gelf_getshdr(section->handle, &section->header);
		if (!header || header->sh_type == SHT_NOBITS || header->sh_size == 0)
			continue;
		section->name = elf_strptr(elf, names, header->sh_name);
		if (section->name)
			return true;
	}
	return false;
}

/* NULL if the section is not wanted. Older tools name compressed sections .zdebug_*. */
static const char *plain_name(const char *name, bool split)
{
	if (name[0] != '.')
		return NULL;
	const char *stem = name + (name[1] == 'z' ? 2 : 1);
	size_t length = strcspn(stem, ".");
	bool has_suffix = split && strcmp(stem, "debug_cu_index") != 0;
	if (strcmp(stem + length, has_suffix ? ".dwo" : "") != 0)
		return NULL;
	for (size_t i = 0; i < CONV_ARRAY_COUNT(wanted_names); i++) {
		const char *wanted = wanted_names[i] + 1;
		if (strlen(wanted) == length && memcmp(wanted, stem, length) == 0)
			return wanted_names[i];
	}
	return NULL;
}

/* A wanted section on its way from the file. */
struct loaded_section {
	struct section source;
	struct conv_debug_section plain;
	struct conv_compressed_section compressed; /* zeroed if it is not */
	uint8_t *copy;
};

struct loaded_sections CONV_VECTOR_OF(struct loaded_section);

static struct conv_error *find_contents(Elf *elf, const struct conv_image *file,
					struct loaded_section *loaded)
{
	const struct section *section = &loaded->source;
	bool is_flagged = section->header.sh_flags & SHF_COMPRESSED;
	if (file->format == &conv_elf_format) {
		struct conv_cursor rest = conv_cursor_at(conv_cursor_over(file->bytes, file->size),
							 section->header.sh_offset);
		loaded->plain.bytes = conv_cursor_take(&rest, section->header.sh_size);
	} else {
		const Elf_Data *stored = elf_getdata(section->handle, NULL);
		loaded->plain.bytes = stored ? stored->d_buf : NULL;
	}
	loaded->plain.size = section->header.sh_size;
	if (!loaded->plain.bytes)
		return conv_error_create(
			CONV_DAMAGED, "%s: section %s lies outside the file; copy the file again",
			file->path, section->name);
	if (is_flagged || section->name[1] == 'z')
		loaded->compressed = (struct conv_compressed_section){
			.file = file,
			.name = section->name,
			.contents = conv_cursor_over(loaded->plain.bytes, loaded->plain.size),
			.has_gnu_header = !is_flagged,
			.is_64_bit = gelf_getclass(elf) == ELFCLASS64,
		};
	return NULL;
}

static struct conv_error *expand_one(void *context, size_t worker, size_t job)
{
	(void)worker;
	struct loaded_section *section = ((struct loaded_section **)context)[job];
	CONV_TRY(
		conv_decompress_section(section->compressed, &section->copy, &section->plain.size));
	section->plain.bytes = section->copy;
	return NULL;
}

static int compare_by_falling_size(const void *left, const void *right)
{
	const struct loaded_section *a = *(struct loaded_section *const *)left;
	const struct loaded_section *b = *(struct loaded_section *const *)right;
	return a->plain.size != b->plain.size ? CONV_COMPARE(b->plain.size, a->plain.size)
					      : CONV_COMPARE(a, b);
}

static struct conv_error *check_expansion(const struct conv_image *file,
					  const struct loaded_sections *sections)
{
	uint64_t total = 0;
	conv_vector_for_each(section, sections) {
		uint64_t size = 0;
		if (section->compressed.file)
			CONV_TRY(conv_expanded_size(section->compressed, &size));
		conv_accumulate(&total, size);
	}
	uint64_t by_ratio = conv_saturating_multiply(file->size, EXPANSION_RATIO_MAX) / MEBIBYTE;
	uint64_t limit =
		CONV_MIN(EXPANDED_MEBIBYTES_ALWAYS_ALLOWED + by_ratio, EXPANDED_MEBIBYTES_MAX);
	if (total / MEBIBYTE <= limit)
		return NULL;
	return conv_error_create(
		CONV_LIMIT,
		"%s: its debug info would expand to %" PRIu64
		" MiB, and the limit for a file of its size is %" PRIu64
		" MiB; copy it again, or run `objcopy --decompress-debug-sections` on it",
		file->path, total / MEBIBYTE, limit);
}

/* A section cannot be shared among threads, so the largest starts first. */
static struct conv_error *expand_all(struct conv_dwarf_data *data, const struct conv_image *file,
				     struct conv_dwarf_reading reading,
				     struct loaded_sections *sections)
{
	CONV_AUTO_VECTOR CONV_VECTOR(struct loaded_section *) jobs = { 0 };
	uint64_t total = 0;
	conv_vector_for_each(section, sections) {
		if (!section->compressed.file)
			continue;
		section->compressed.progress = reading.progress;
		total += section->plain.size;
		if (!conv_vector_push(&jobs, section))
			return conv_error_no_memory();
	}
	if (jobs.count == 0)
		return NULL;
	if (!conv_vector_reserve(&data->copies, jobs.count))
		return conv_error_no_memory();
	conv_vector_sort(&jobs, compare_by_falling_size);
	conv_begin_phase(reading.progress, "decompressing debug info", file->path, total);
	struct conv_error *error =
		conv_run_jobs(jobs.count, conv_worker_count(reading.thread_count), expand_one,
			      (void *)jobs.items);
	conv_vector_for_each(job, &jobs) {
		data->copies.items[data->copies.count++] = (*job)->copy;
		data->expanded_size += (*job)->plain.size;
	}
	if (!error)
		conv_note_size(reading.progress, data->expanded_size, "bytes");
	return error;
}

static struct conv_debug_section *find(const struct conv_debug_sections *sections, const char *name)
{
	conv_vector_for_each(section, sections) {
		if (strcmp(section->name, name) == 0)
			return section;
	}
	return NULL;
}

/* In a file that was never linked, each type unit may have a .debug_info of its own. */
static bool starts_with_type_unit(const struct conv_debug_section *section)
{
	struct conv_cursor unit = conv_cursor_over(section->bytes, section->size);
	if (conv_cursor_u32(&unit) == UINT32_MAX)
		conv_cursor_u64(&unit);
	uint16_t version = conv_cursor_u16(&unit);
	uint8_t type = conv_cursor_u8(&unit);
	return strcmp(section->name, ".debug_info") == 0 && version == 5 &&
	       (type == DW_UT_type || type == DW_UT_split_type);
}

/* Of the three large ones, only the ends that `adopt` looks at. */
static void load_section(const struct conv_image *file, const struct conv_debug_section *section,
			 bool is_lazy)
{
	const char *name = section->name;
	bool is_large = strcmp(name, ".debug_info") == 0 || strcmp(name, ".debug_line") == 0 ||
			strcmp(name, ".debug_str") == 0;
	bool is_whole = !is_lazy || !is_large || file->kind == CONV_IMAGE_KERNEL_MODULE;
	size_t size = is_whole ? section->size : CONV_MIN(section->size, (size_t)CONV_GUARD_SIZE);
	conv_image_load(file, section->bytes, size);
	conv_image_load(file, section->bytes + section->size - size, size);
}

/* Others may read the file's bytes again, so those are relocated in a copy. */
static struct conv_error *relocate(struct conv_dwarf_data *data, struct conv_debug_section *section,
				   Elf_Scn *source,
				   const struct conv_module_relocations *relocations)
{
	if (conv_image_holds(data->file, section->bytes)) {
		uint8_t *copy = calloc(1, section->size + CONV_GUARD_SIZE);
		if (!copy || !conv_vector_push(&data->copies, copy)) {
			free(copy);
			return conv_error_no_memory();
		}
		section->bytes = memcpy(copy, section->bytes, section->size);
	}
	if (conv_module_relocate(relocations, source, (uint8_t *)section->bytes, section->size))
		return NULL;
	return conv_elf_blame_memory(conv_error_create(
		CONV_DAMAGED, "%s: cannot read the relocations of %s; copy the file again",
		data->file->path, section->name));
}

static struct conv_error *adopt(struct conv_dwarf_data *data, const struct conv_image *file,
				const struct loaded_section *section,
				const struct conv_module_relocations *relocations)
{
	struct conv_debug_section added = section->plain;
	struct conv_debug_section *earlier = find(&data->sections, added.name);
	if (earlier && !starts_with_type_unit(earlier))
		return NULL;
	if (file->kind == CONV_IMAGE_KERNEL_MODULE)
		CONV_TRY(relocate(data, &added, section->source.handle, relocations));
	if (earlier)
		*earlier = added;
	else if (!conv_vector_push(&data->sections, added))
		return conv_error_no_memory();
	/* Its last name would run on into whatever follows. */
	if (conv_ends_with(added.name, "_str") && added.size > 0 &&
	    added.bytes[added.size - 1] != '\0')
		return conv_error_create(CONV_DAMAGED,
					 "%s: section %s ends within a string; copy the file again",
					 file->path, section->source.name);
	return NULL;
}

static struct conv_error *read_sections(struct conv_dwarf_data *data, Elf *elf,
					struct conv_dwarf_reading reading)
{
	const struct conv_image *file = data->file;
	CONV_AUTO_VECTOR struct loaded_sections sections = { 0 };
	for (struct section section = { 0 }; next_section(elf, &section);) {
		struct loaded_section added = { .source = section,
						.plain.name =
							plain_name(section.name, reading.split) };
		if (!added.plain.name)
			continue;
		CONV_TRY(conv_elf_blame_memory(find_contents(elf, file, &added)));
		if (!conv_vector_push(&sections, added))
			return conv_error_no_memory();
	}
	CONV_TRY(conv_elf_blame_memory(NULL));
	CONV_TRY(check_expansion(file, &sections));
	CONV_TRY(expand_all(data, file, reading, &sections));
	CONV_CLEANUP(conv_module_relocations_deinit) struct conv_module_relocations relocations = {
		0
	};
	if (file->kind == CONV_IMAGE_KERNEL_MODULE)
		CONV_TRY(conv_module_find_relocations(elf, &relocations));
	conv_vector_for_each(section, &sections) {
		load_section(file, &section->plain, reading.is_lazy);
		CONV_TRY(adopt(data, file, section, &relocations));
	}
	return NULL;
}

struct conv_error *conv_dwarf_data_read_with(struct conv_dwarf_data *data,
					     const struct conv_image *file,
					     struct conv_dwarf_reading reading)
{
	data->file = file;
	Elf *elf = NULL;
	struct conv_error *error = conv_image_open_debug_sections(file, &elf);
	if (!error)
		error = read_sections(data, elf, reading);
	elf_end(elf);
	return conv_first_error(conv_image_check_file(file), error);
}

struct conv_error *conv_dwarf_data_read(struct conv_dwarf_data *data, const struct conv_image *file,
					bool split)
{
	struct conv_dwarf_reading reading = { .split = split, .thread_count = 1 };
	return conv_dwarf_data_read_with(data, file, reading);
}

void conv_dwarf_data_deinit(struct conv_dwarf_data *data)
{
	conv_vector_for_each(copy, &data->copies)
		free(*copy);
	conv_vector_deinit(&data->copies);
	conv_vector_deinit(&data->sections);
}

struct conv_cursor conv_dwarf_data_section(const struct conv_dwarf_data *data, const char *name)
{
	return conv_debug_sections_find(&data->sections, name);
}

struct conv_cursor conv_debug_sections_find(const struct conv_debug_sections *sections,
					    const char *name)
{
	const struct conv_debug_section *section = find(sections, name);
	return section ? conv_cursor_over(section->bytes, section->size)
		       : (struct conv_cursor){ 0 };
}

struct conv_error *conv_image_has_dwarf(const struct conv_image *image, bool *ret)
{
	Elf *elf;
	CONV_TRY(conv_image_open_debug_sections(image, &elf));
	*ret = false;
	for (struct section section = { 0 }; !*ret && next_section(elf, &section);) {
		const char *name = plain_name(section.name, false);
		*ret = name && strcmp(name, ".debug_info") == 0;
	}
	elf_end(elf);
	return conv_elf_blame_memory(conv_image_check_file(image));
}

struct conv_cursor conv_image_plain_section(const struct conv_image *image, const char *name)
{
	if (image->format->find_section)
		return image->format->find_section(image, name);
	struct conv_cursor file = conv_cursor_over(image->bytes, image->size);
	struct section section = { 0 };
	while (next_section(image->format_state, &section)) {
		if (strcmp(section.name, name) == 0) {
			conv_cursor_take(&file, section.header.sh_offset);
			struct conv_cursor contents =
				conv_cursor_split(&file, section.header.sh_size);
			conv_image_load(image, contents.next, contents.left);
			return contents;
		}
	}
	return (struct conv_cursor){ 0 };
}

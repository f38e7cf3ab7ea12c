#include "mappings.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Reads a number and steps over the separator that follows it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	(*text)++;
	return number;
}

static void take_permissions(char **text, struct mapping *mapping)
{
	const char *letters = *text;

	mapping->protection = letters[0] == 'r' ? PROT_READ : 0;
	mapping->protection |= letters[1] == 'w' ? PROT_WRITE : 0;
	mapping->protection |= letters[2] == 'x' ? PROT_EXEC : 0;
	mapping->flags = letters[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	*text += strlen("rwxp ");
}

/* A line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static void parse_mapping(char *text, struct mapping *mapping)
{
	mapping->start = take_number(&text, 16);
	mapping->end = take_number(&text, 16);
	take_permissions(&text, mapping);
	mapping->file_offset = take_number(&text, 16);
	mapping->device_major = take_number(&text, 16);
	mapping->device_minor = take_number(&text, 16);
	mapping->inode = take_number(&text, 10);

	text += strspn(text, " ");
	text[strcspn(text, "\n")] = '\0';
	snprintf(mapping->path, sizeof(mapping->path), "%s", *text ? text : "//anon");
}

bool mapping_read(FILE *maps, struct mapping *mapping)
{
	char line[sizeof(mapping->path)];

	while (fgets(line, sizeof(line), maps)) {
		parse_mapping(line, mapping);
		if (mapping->protection & PROT_EXEC)
			return true;
	}
	return false;
}

struct build_id build_id_read(const char *path)
{
	struct build_id id = { 0 };
	int descriptor = path[0] == '/' ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (descriptor < 0)
		return id;

	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0 && size <= BUILD_ID_LIMIT) {
		memcpy(id.bytes, bytes, size);
		id.size = size;
	}
	elf_end(elf);
	close(descriptor);
	return id;
}

#include "record/software/mappings.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "record/proc.h"

enum {
	READ_SIZE = 64 << 10
};

void conv_mapping_reader_deinit(struct conv_mapping_reader *reader)
{
	conv_buffer_deinit(&reader->text);
	conv_vector_deinit(&reader->found);
	conv_strings_deinit(&reader->files);
	conv_vector_deinit(&reader->build_ids);
}

static bool ends_by(const void *item, const void *runtime_addr)
{
	return ((const struct conv_known_mapping *)item)->end <= *(const uint64_t *)runtime_addr;
}

const struct conv_known_mapping *conv_mappings_find(const struct conv_known_mappings *known,
						    uint64_t runtime_addr)
{
	size_t index = conv_vector_partition(known, ends_by, &runtime_addr);
	return index < known->count && known->items[index].start <= runtime_addr
		       ? &known->items[index]
		       : NULL;
}

static struct conv_build_id read_build_id(const char *path)
{
	struct conv_build_id id = { 0 };
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (descriptor < 0)
		return id;
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
	const void *bytes;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0)
		id = conv_build_id_from(bytes, (size_t)size);
	elf_end(elf);
	close(descriptor);
	return id;
}

/* The process may have a root of its own. Of deleted files, only its executable can be reached. */
static bool find_file(pid_t tid, const struct conv_map *map, uint64_t inode, char *path,
		      size_t capacity, struct stat *status)
{
	bool is_deleted = conv_ends_with(map->path, " (deleted)");
	if (is_deleted)
		snprintf(path, capacity, "/proc/%d/exe", tid);
	else
		snprintf(path, capacity, "/proc/%d/root%s", tid, map->path);
	return stat(path, status) == 0 && S_ISREG(status->st_mode) &&
	       (!is_deleted || status->st_ino == inode);
}

/* Sets the map's build id, if it has one. Each file is read once. */
static struct conv_error *identify(struct conv_mapping_reader *reader, struct conv_event *event,
				   uint64_t inode)
{
	char path[PATH_MAX + 32];
	struct stat status;
	if (inode == 0 ||
	    !find_file((pid_t)event->tid, &event->map, inode, path, sizeof(path), &status))
		return NULL;
	const uint64_t key[] = { status.st_dev, status.st_ino, (uint64_t)status.st_ctim.tv_sec,
				 (uint64_t)status.st_ctim.tv_nsec };
	const char *file = conv_strings_intern(&reader->files, (const char *)key, sizeof(key));
	if (!file)
		return conv_error_no_memory();
	uint32_t index = conv_strings_number(file);
	bool is_new = index == reader->build_ids.count;
	if (is_new && !conv_vector_push(&reader->build_ids, read_build_id(path)))
		return conv_error_no_memory();
	if (reader->build_ids.items[index].size == 0)
		return NULL;
	event->map.build_id = &reader->build_ids.items[index];
	if (is_new)
		conv_spool_add(reader->spool, &(struct conv_event){ .kind = CONV_EVENT_BUILD_ID,
								    .map = event->map });
	return NULL;
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH". False unless it is executable. */
static bool parse_line(char *line, struct conv_known_mapping *mapping, const char **path)
{
	mapping->start = strtoull(line, &line, 16);
	mapping->end = *line ? strtoull(line + 1, &line, 16) : 0;
	if (strnlen(line, 6) < 6 || line[3] != 'x')
		return false;
	mapping->file_offset = strtoull(line + 5, &line, 16);
	line += strspn(line, " ");
	mapping->inode = strtoull(line + strcspn(line, " "), &line, 10);
	line += strspn(line, " ");
	*path = *line && strlen(line) < PATH_MAX ? line : CONV_ANONYMOUS_PATH;
	return true;
}

static struct conv_error *read_text(pid_t tid, struct conv_buffer *text)
{
	text->bytes.count = 0;
	int descriptor = conv_proc_open(tid, "maps");
	if (descriptor < 0)
		return NULL;
	for (ssize_t size = 1; size > 0 && !text->failed;) {
		text->failed = !conv_vector_reserve(&text->bytes, READ_SIZE);
		size = text->failed
			       ? 0
			       : read(descriptor, text->bytes.items + text->bytes.count, READ_SIZE);
		text->bytes.count += (size_t)CONV_MAX(size, 0);
	}
	close(descriptor);
	conv_buffer_text(text);
	return conv_buffer_status(text);
}

struct conv_error *conv_mappings_refresh(struct conv_mapping_reader *reader, pid_t pid, pid_t tid,
					 uint64_t time_ns, struct conv_known_mappings *known)
{
	CONV_TRY(read_text(tid, &reader->text));
	if (reader->text.bytes.count == 0)
		return NULL;
	reader->found.count = 0;
	for (char *rest = reader->text.bytes.items; rest;) {
		struct conv_event event = { .kind = CONV_EVENT_MAP,
					    .pid = (uint32_t)pid,
					    .tid = (uint32_t)tid,
					    .moment.time = time_ns };
		struct conv_known_mapping mapping;
		const char *path;
		if (!parse_line(strsep(&rest, "\n"), &mapping, &path))
			continue;
		if (!conv_vector_push(&reader->found, mapping))
			return conv_error_no_memory();
		const struct conv_known_mapping *earlier = conv_mappings_find(known, mapping.start);
		if (earlier && memcmp(earlier, &mapping, sizeof(mapping)) == 0)
			continue;
		event.map =
			(struct conv_map){ mapping.start, mapping.end - mapping.start,
					   mapping.file_offset, .executable = true, .path = path };
		CONV_TRY(identify(reader, &event, mapping.inode));
		conv_spool_add(reader->spool, &event);
	}
	struct conv_known_mappings spare = *known;
	*known = reader->found;
	reader->found = spare;
	return NULL;
}

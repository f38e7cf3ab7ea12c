#include "binary/debuginfo/files.h"

#include <errno.h>
#include <inttypes.h>
#include <setjmp.h>

enum {
	/* Twice what glibc asks of the system when its heap has to grow. */
	ROOM_SIZE = 256 << 10,
	ROOM_PER_ITEM = 128,
};

struct conv_unit_sections conv_unit_sections_in(const struct conv_debug_sections *sections)
{
	return (struct conv_unit_sections){
		.info = conv_debug_sections_find(sections, ".debug_info"),
		.abbreviations = conv_debug_sections_find(sections, ".debug_abbrev"),
	};
}

void conv_dwarf_part_deinit(struct conv_dwarf_part *part)
{
	conv_dwarf_data_deinit(&part->data);
	conv_image_destroy(part->file);
	part->file = NULL;
}

struct conv_error *conv_dwarf_handle_open(struct conv_dwarf_handle *handle,
					  const struct conv_debug_sections *sections,
					  const char *path)
{
	CONV_TRY(conv_dwarf_view_open(sections, &handle->view));
	handle->dwarf = dwarf_begin_elf(handle->view, DWARF_C_READ, NULL);
	if (handle->dwarf)
		return NULL;
	/* The numbers of its errors are not public. */
	const char *reason = conv_libdw_reason();
	if (strcmp(reason, "out of memory") == 0)
		return conv_error_no_memory();
	return conv_error_create(CONV_DAMAGED,
				 "%s: cannot read the debug info (%s); copy or build it again",
				 path, reason);
}

void conv_dwarf_handle_close(struct conv_dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->view);
	*handle = (struct conv_dwarf_handle){ 0 };
}

static _Thread_local jmp_buf *way_out;

__attribute__((noreturn)) static void leave_libdw(void)
{
	longjmp(*way_out, 1);
}

/* Reads the entry's abbreviation, or else finds the entry at the offset, and so meets its unit. */
static bool try_reading(Dwarf *dwarf, uint64_t offset, Dwarf_Die *die)
{
	jmp_buf here;
	if (setjmp(here) != 0)
		return false;
	way_out = &here;
	errno = 0;
	if (die->addr)
		dwarf_tag(die);
	else
		dwarf_offdie(dwarf, offset, die);
	way_out = NULL;
	/* libdw overlooks it when a new unit gets no table for its abbreviations. */
	return die->addr && errno != ENOMEM;
}

/*
 * libdw allocates when it meets a unit or an abbreviation. Without memory it exits, which can be
 * hooked, but if a hash table cannot grow it asserts, which cannot. So this first makes sure of
 * plenty of memory, also for a table of `count` such things.
 */
static bool let_libdw_allocate(Dwarf *dwarf, size_t count, uint64_t offset, Dwarf_Die *die)
{
	void *volatile room = malloc(ROOM_SIZE + count * ROOM_PER_ITEM);
	if (!room)
		return false;
	free(room);
	Dwarf_OOM usual = dwarf_new_oom_handler(dwarf, leave_libdw);
	bool is_read = try_reading(dwarf, offset, die);
	dwarf_new_oom_handler(dwarf, usual);
	return is_read;
}

struct conv_error *conv_dwarf_handle_root(struct conv_dwarf_handle *handle,
					  const struct conv_unit_header *header, Dwarf_Die *ret)
{
	*ret = (Dwarf_Die){ 0 };
	/* libdw would call it invalid DWARF, but it checks nothing that we have not. */
	return let_libdw_allocate(handle->dwarf, ++handle->unit_count, header->first_entry, ret)
		       ? NULL
		       : conv_error_no_memory();
}

bool conv_dwarf_read_abbreviation(Dwarf_Die *die, size_t count)
{
	return let_libdw_allocate(dwarf_cu_getdwarf(die->cu), count, 0, die);
}

const char *conv_libdw_reason(void)
{
	int number = dwarf_errno();
	return number ? dwarf_errmsg(number) : "invalid DWARF";
}

struct conv_error *conv_dwarf_error_at(const char *path, uint64_t offset, const char *reason)
{
	return conv_error_create(CONV_DAMAGED,
				 "%s: cannot read the debug info near offset %#" PRIx64
				 " of .debug_info (%s); copy or build it again",
				 path, offset, reason);
}

#include "binary/image/unwind_table.h"

#include <dwarf.h>

#include "binary/image/debug_sections.h"
#include "binary/image/format.h"

enum {
	VERSION = 1,
	ENTRY_SIZE = 8,
};

static bool take_usual_header(struct conv_cursor *table)
{
	static const uint8_t usual[] = { VERSION, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const uint8_t *header = conv_cursor_take(table, sizeof(usual));
	conv_cursor_u32(table); /* where .eh_frame is */
	return header && memcmp(header, usual, sizeof(usual)) == 0;
}

struct conv_error *conv_image_unwind_starts(const struct conv_image *image,
					    struct conv_link_addrs *starts)
{
	if (image->unwind_table_link_addr == 0)
		return NULL;
	struct conv_cursor table = conv_image_plain_section(image, ".eh_frame_hdr");
	if (!take_usual_header(&table))
		return NULL;
	for (uint32_t left = conv_cursor_u32(&table); left > 0 && table.left >= ENTRY_SIZE;
	     left--) {
		struct conv_cursor entry = conv_cursor_split(&table, ENTRY_SIZE);
		int64_t distance = (int32_t)conv_cursor_u32(&entry);
		if (!conv_vector_push(starts, image->unwind_table_link_addr + (uint64_t)distance))
			return conv_error_no_memory();
	}
	return NULL;
}

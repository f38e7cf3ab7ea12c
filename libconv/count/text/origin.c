#include "count/text/origin.h"

#include "binary/code/code.h"
#include "binary/image/file_layout.h"

/* Shares of a block's entries that fit the code, in percent. */
enum {
	POOR_FIT = 60,
	GOOD_FIT = 90,
};

/* llvm-profgen takes pages to have this size on every machine. */
enum {
	PROFGEN_PAGE_BYTES = 4096
};

uint64_t conv_unsymbolized_origin(const struct conv_image *image, bool uses_offsets)
{
	if (!uses_offsets)
		return 0;
	const struct conv_code_segment *first = conv_image_code_segments(image)->items;
	if (conv_image_kind(image) == CONV_IMAGE_WINDOWS)
		return first->link_addr - first->file_offset;
	return first->link_addr - first->link_addr % PROFGEN_PAGE_BYTES;
}

void conv_text_origin_deinit(struct conv_text_origin *origin)
{
	conv_vector_deinit(&origin->code);
}

static int compare_starts(const void *left, const void *right)
{
	const struct conv_code_segment *a = left;
	const struct conv_code_segment *b = right;
	return CONV_COMPARE(a->file_offset, b->file_offset);
}

static bool starts_by(const void *item, const void *written)
{
	const struct conv_code_segment *code = item;
	return code->file_offset <= *(const uint64_t *)written;
}

static bool find_link_addr(const struct conv_text_origin *origin, uint64_t written,
			   uint64_t *link_addr)
{
	if (origin->code.count == 0)
		return conv_image_link_addr(origin->image, written, link_addr);
	size_t after = conv_vector_partition(&origin->code, starts_by, &written);
	if (after == 0)
		return false;
	const struct conv_code_segment *code = &origin->code.items[after - 1];
	*link_addr = code->link_addr + written - code->file_offset;
	return written - code->file_offset < code->size;
}

uint32_t conv_text_origin_offset(const struct conv_text_origin *origin, uint64_t written)
{
	if (origin->code.count == 0)
		return (uint32_t)CONV_MIN(written, CONV_OFFSET_OUTSIDE_CODE);
	uint64_t link_addr;
	if (!find_link_addr(origin, written, &link_addr))
		return CONV_OFFSET_OUTSIDE_CODE;
	conv_vector_for_each(segment, conv_image_code_segments(origin->image)) {
		uint64_t distance = link_addr - segment->link_addr;
		if (distance < segment->size)
			return (uint32_t)CONV_MIN(segment->file_offset + distance,
						  CONV_OFFSET_OUTSIDE_CODE);
	}
	return CONV_OFFSET_OUTSIDE_CODE;
}

static struct conv_error *count_from(struct conv_text_origin *origin, uint64_t link_addr)
{
	conv_vector_for_each(segment, conv_image_code_segments(origin->image)) {
		struct conv_code_segment code = *segment;
		code.file_offset = segment->link_addr - link_addr;
		if (!conv_vector_push(&origin->code, code))
			return conv_error_no_memory();
	}
	conv_vector_sort(&origin->code, compare_starts);
	return NULL;
}

/* A range ends at a branch instruction, and a branch starts at one. */
static struct conv_error *test_fit(const struct conv_text_origin *origin,
				   struct conv_code_map *code, const struct conv_text_entry *entry,
				   bool *fits)
{
	uint64_t written = entry->kind == CONV_TEXT_RANGE ? entry->second : entry->first;
	uint64_t link_addr;
	const struct conv_code_section *section =
		find_link_addr(origin, written, &link_addr)
			? conv_image_section_at(origin->image, link_addr)
			: NULL;
	*fits = section != NULL;
	if (!section || section->holds_stubs)
		return NULL;
	const struct conv_code_insn *insn;
	CONV_TRY(conv_code_map_next(code, link_addr, link_addr + 1, &insn));
	*fits = insn && (entry->kind == CONV_TEXT_ADDRESS || insn->decoded.kind != CONV_INSN_PLAIN);
	return NULL;
}

/* Addresses fit more easily, so they decide only in a block that has nothing else. */
static struct conv_error *measure_fit(const struct conv_text_origin *origin,
				      struct conv_code_map *code,
				      const struct conv_text_block *block, double *share)
{
	struct tally {
		uint64_t all;
		uint64_t fitting;
	} addresses = { 0 }, others = { 0 };
	conv_vector_for_each(entry, &block->entries) {
		/* AutoFDO writes 0 for a source in another binary. */
		if (entry->kind == CONV_TEXT_BRANCH && entry->first == 0)
			continue;
		bool fits;
		CONV_TRY(test_fit(origin, code, entry, &fits));
		struct tally *tally = entry->kind == CONV_TEXT_ADDRESS ? &addresses : &others;
		tally->all++;
		tally->fitting += fits;
	}
	struct tally deciding = others.all > 0 ? others : addresses;
	*share = conv_percent(deciding.fitting, deciding.all);
	return NULL;
}

/* Counts from that link address instead, if the block fits the code only so. */
static struct conv_error *try_other_start(const struct conv_text_block *block, uint64_t start,
					  struct conv_text_origin *origin)
{
	const struct conv_image *image = origin->image;
	const struct conv_counts no_counts = { 0 };
	CONV_CLEANUP(conv_code_map_deinit) struct conv_code_map code = { 0 };
	CONV_TRY(conv_code_map_init(&code, image, NULL, &no_counts));
	double share;
	CONV_TRY(measure_fit(origin, &code, block, &share));
	if (share >= POOR_FIT)
		return NULL;
	CONV_CLEANUP(conv_text_origin_deinit) struct conv_text_origin other = { .image = image };
	CONV_TRY(count_from(&other, start));
	CONV_TRY(measure_fit(&other, &code, block, &share));
	if (share >= GOOD_FIT) {
		conv_text_origin_deinit(origin);
		*origin = other;
		other = (struct conv_text_origin){ 0 };
	}
	return NULL;
}

/*
 * AutoFDO's format asks for file offsets, but two writers count from where the binary starts in
 * memory: older releases of simpleperf, and AutoFDO itself when it reads a kernel's perf.data.
 */
static struct conv_error *try_start_in_memory(const struct conv_text_block *block,
					      struct conv_text_origin *origin)
{
	uint64_t start = conv_unsymbolized_origin(origin->image, true);
	if (conv_image_kind(origin->image) != CONV_IMAGE_KERNEL_MODULE)
		CONV_TRY(conv_image_first_load(origin->image, &start));
	return try_other_start(block, start, origin);
}

/* llvm-profgen 22 passes over a segment at address 0, and the next one holds the code. */
struct conv_error *conv_first_segment_origin(const struct conv_image *image, uint64_t *link_addr)
{
	uint64_t first = 0;
	if (conv_image_kind(image) != CONV_IMAGE_WINDOWS)
		CONV_TRY(conv_image_first_load(image, &first));
	first -= first % PROFGEN_PAGE_BYTES;
	*link_addr = first > 0 ? first : conv_unsymbolized_origin(image, true);
	return NULL;
}

/* Its text does not say whether --use-first-loadable-segment-as-base was given. */
static struct conv_error *find_profgen_origin(const struct conv_text_block *block,
					      bool uses_offsets, struct conv_text_origin *origin)
{
	uint64_t usual = conv_unsymbolized_origin(origin->image, uses_offsets);
	uint64_t other = usual;
	CONV_TRY(count_from(origin, usual));
	if (uses_offsets)
		CONV_TRY(conv_first_segment_origin(origin->image, &other));
	return other == usual ? NULL : try_other_start(block, other, origin);
}

struct conv_error *conv_text_origin_find(const struct conv_text_block *block,
					 const struct conv_image *image, bool uses_offsets,
					 struct conv_text_origin *origin)
{
	origin->image = image;
	if (!block->is_autofdo)
		return find_profgen_origin(block, uses_offsets, origin);
	if (conv_image_kind(image) == CONV_IMAGE_WINDOWS)
		return NULL;
	/* Counts hold a module's offsets in memory, where its sections lie otherwise. */
	if (conv_image_kind(image) == CONV_IMAGE_KERNEL_MODULE) {
		CONV_TRY(conv_image_module_sections(image, &origin->code));
		conv_vector_sort(&origin->code, compare_starts);
	}
	return try_start_in_memory(block, origin);
}

#include "layout/address_map.h"

#include "binary/image/search.h"
#include "binary/image/sections.h"

enum {
	SECTION_TYPE = 0x6fff4c0a,
	/* Up to clang 14, a map had a type of its own and no version number. */
	UNVERSIONED_SECTION_TYPE = 0x6fff4c08,
	VERSION_WITH_IDS = 2,
	VERSION_WITH_WIDE_FEATURES = 5,
	VERSION_MAX = 5,
};

enum feature {
	HAS_ENTRY_COUNT = 1 << 0,
	HAS_FREQUENCIES = 1 << 1,
	HAS_SUCCESSORS = 1 << 2,
	HAS_SEVERAL_RANGES = 1 << 3,
	OMITS_BLOCKS = 1 << 4,
	HAS_CALLS = 1 << 5,
	HAS_HASHES = 1 << 6,
	HAS_POST_LINK_COUNTS = 1 << 7,
	KNOWN_FEATURES = (1 << 8) - 1,
};

enum block_flag {
	IS_LANDING_PAD = 1 << 2,
	FALLS_THROUGH = 1 << 3,
};

struct header {
	unsigned version;
	unsigned features;
};

void conv_address_map_deinit(struct conv_address_map *map)
{
	conv_buffer_deinit(&map->contents);
	conv_vector_deinit(&map->function.blocks);
	conv_vector_deinit(&map->function.ranges);
}

static struct conv_error *unknown_version(const char *path, unsigned version)
{
	return conv_error_create(
		CONV_UNSUPPORTED,
		"%s: its block address map has version %u, and only versions 1 to %d "
		"are known; build it with a clang from 15 to 22",
		path, version, VERSION_MAX);
}

static struct conv_error *lacks_map(const struct conv_image *image)
{
	const char *path = conv_image_path(image);
	if (conv_image_kind(image) == CONV_IMAGE_WINDOWS)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: is for Windows, where clang has no Propeller; order its functions instead",
			path);
	CONV_AUTO_BUFFER struct conv_buffer unversioned = { 0 };
	CONV_TRY(conv_image_copy_sections(image, UNVERSIONED_SECTION_TYPE, &unversioned));
	if (unversioned.bytes.count > 0)
		return unknown_version(path, 0);
	return conv_error_create(
		CONV_NO_DEBUG_INFO,
		"%s: has no block address map; compile it with clang's -fbasic-block-address-map, "
		"with LTO also link with -Wl,--lto-basic-block-address-map, and record again",
		path);
}

struct conv_error *conv_address_map_open(struct conv_address_map *map,
					 const struct conv_image *image)
{
	const struct conv_image *file = image;
	CONV_TRY(conv_image_copy_sections(file, SECTION_TYPE, &map->contents));
	if (map->contents.bytes.count == 0) {
		file = conv_image_debug_file(image);
		CONV_TRY(conv_image_copy_sections(file, SECTION_TYPE, &map->contents));
	}
	map->path = conv_image_path(file);
	map->rest = conv_cursor_over(map->contents.bytes.items, map->contents.bytes.count);
	return map->rest.left > 0 ? NULL : lacks_map(image);
}

static uint64_t read_number(struct conv_cursor *rest)
{
	return conv_cursor_uleb128(rest, UINT32_MAX);
}

static void skip_numbers(struct conv_cursor *rest, uint64_t count)
{
	for (; count > 0 && !rest->overrun; count--)
		conv_cursor_uleb128(rest, UINT64_MAX);
}

static struct conv_mapped_block read_block(struct conv_cursor *rest, struct header header,
					   uint64_t previous_end, size_t position)
{
	struct conv_mapped_block block = {
		.id = (uint32_t)(header.version >= VERSION_WITH_IDS ? read_number(rest) : position)
	};
	block.start = block.end = conv_saturating_add(previous_end, read_number(rest));
	/* The size comes in pieces: up to the end of each call, and then the rest. */
	uint64_t pieces = 1 + (header.features & HAS_CALLS ? read_number(rest) : 0);
	for (; pieces > 0 && !rest->overrun; pieces--)
		conv_accumulate(&block.end, read_number(rest));
	uint64_t flags = read_number(rest);
	block.is_landing_pad = flags & IS_LANDING_PAD;
	block.falls_through = flags & FALLS_THROUGH;
	if (header.features & HAS_HASHES)
		conv_cursor_u64(rest);
	return block;
}

/* Adds to `listed` the number of its blocks, even if they are omitted. */
static struct conv_error *read_range(struct conv_address_map *map, struct header header,
				     uint64_t *listed)
{
	struct conv_mapped_function *function = &map->function;
	uint64_t end = conv_cursor_u64(&map->rest);
	struct conv_mapped_range range = { function->blocks.count, read_number(&map->rest) };
	*listed += range.block_count;
	if (range.block_count == 0 || (header.features & OMITS_BLOCKS))
		return NULL;
	for (size_t i = 0; i < range.block_count && !map->rest.overrun; i++) {
		struct conv_mapped_block block =
			read_block(&map->rest, header, end, function->blocks.count);
		end = block.end;
		if (!conv_vector_push(&function->blocks, block))
			return conv_error_no_memory();
	}
	return conv_vector_push(&function->ranges, range) ? NULL : conv_error_no_memory();
}

/* What the compiler believed of the function, which the samples know better. */
static void skip_frequencies(struct conv_cursor *rest, unsigned features, uint64_t block_count)
{
	uint64_t post_link = features & HAS_POST_LINK_COUNTS ? 1 : 0;
	skip_numbers(rest, features & HAS_ENTRY_COUNT ? 1 : 0);
	if (!(features & (HAS_FREQUENCIES | HAS_SUCCESSORS)))
		return;
	for (; block_count > 0 && !rest->overrun; block_count--) {
		skip_numbers(rest, (features & HAS_FREQUENCIES ? 1 : 0) + post_link);
		if (features & HAS_SUCCESSORS)
			skip_numbers(rest, read_number(rest) * (2 + post_link));
	}
}

struct conv_error *conv_address_map_next(struct conv_address_map *map)
{
	struct conv_cursor *rest = &map->rest;
	size_t offset = map->contents.bytes.count - rest->left;
	struct header header = { .version = conv_cursor_u8(rest) };
	if (header.version < 1 || header.version > VERSION_MAX)
		return unknown_version(map->path, header.version);
	header.features = header.version >= VERSION_WITH_WIDE_FEATURES ? conv_cursor_u16(rest)
								       : conv_cursor_u8(rest);
	if (header.features & ~KNOWN_FEATURES)
		return conv_error_create(
			CONV_UNSUPPORTED,
			"%s: its block address map of version %u has the unknown features %#x; build it "
			"with a clang from 15 to 22",
			map->path, header.version, header.features & ~KNOWN_FEATURES);

	map->function.blocks.count = map->function.ranges.count = 0;
	uint64_t listed = 0;
	uint64_t ranges = header.features & HAS_SEVERAL_RANGES ? read_number(rest) : 1;
	for (; ranges > 0 && !rest->overrun; ranges--)
		CONV_TRY(read_range(map, header, &listed));
	skip_frequencies(rest, header.features, listed);
	if (!rest->overrun)
		return NULL;
	return conv_error_create(
		CONV_DAMAGED,
		"%s: its block address map is damaged in the function at offset %#zx; link the binary "
		"again",
		map->path, offset);
}

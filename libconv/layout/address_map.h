/* The blocks of each function, as clang's -fbasic-block-address-map lists them. */
#ifndef CONV_LAYOUT_ADDRESS_MAP_H
#define CONV_LAYOUT_ADDRESS_MAP_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "binary/image/image.h"

struct conv_mapped_block {
	uint64_t start;
	uint64_t end;
	uint32_t id; /* clones of a block share it */
	bool is_landing_pad;
	bool falls_through;
};

/* Blocks that lie together, by rising address. There is at least one. */
struct conv_mapped_range {
	size_t first_block;
	size_t block_count;
};

/* The entry block comes first. A function that was split has several ranges. */
struct conv_mapped_function {
	CONV_VECTOR(struct conv_mapped_block) blocks;
	CONV_VECTOR(struct conv_mapped_range) ranges;
};

/* Zeroed, it is empty. */
struct conv_address_map {
	const char *path;
	struct conv_buffer contents;
	struct conv_cursor rest;
	struct conv_mapped_function function; /* the one that was read last */
};

void conv_address_map_deinit(struct conv_address_map *map);

/* Fails if neither the image nor its debug file has a map. */
struct conv_error *conv_address_map_open(struct conv_address_map *map,
					 const struct conv_image *image);

/* Reads one function, while `rest` is not empty. It has no blocks if the compiler left them out. */
struct conv_error *conv_address_map_next(struct conv_address_map *map);

#endif

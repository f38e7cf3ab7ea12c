/*
 * An address space: which module lies at each runtime address. Copies cost nothing and share
 * structure until one side changes, which serves both fork and looking back in time.
 */
#ifndef CONV_PROCESS_SPACE_H
#define CONV_PROCESS_SPACE_H

#include "process/module.h"

/* Addresses that all translate alike: one mapping, or the gap between two. */
struct conv_region {
	uint64_t start;
	uint64_t end;			  /* exclusive */
	uint64_t displacement;		  /* runtime address minus file offset */
	uint64_t mapped_at;		  /* the time; samples before it find a gap */
	const struct conv_module *module; /* NULL in a gap */
	/* If set, the addresses count in this module instead, and the displacement is its own. */
	const struct conv_module *moved;
};

/* The module whose counts get the region's addresses, or NULL. */
static inline const struct conv_module *conv_region_counted(const struct conv_region *region)
{
	return region->moved ? region->moved : region->module;
}

/* A zeroed space is empty. Copy one only with conv_space_share. */
struct conv_space {
	struct conv_space_node *root;
	uint64_t owner; /* marks the nodes that no other space sees, which may change in place */
};

/* Holds the memory of any number of spaces. A zeroed pool is empty. */
struct conv_space_pool {
	struct conv_arena arena;
	struct conv_space_node *unused;
	uint64_t last_owner;
	bool out_of_memory;
};

void conv_space_pool_deinit(struct conv_space_pool *pool);

/* Returns a copy. Later changes to either do not show in the other. */
struct conv_space conv_space_share(struct conv_space *space);

/* Whether mapping `region` would change what some mapped address means. */
bool conv_space_conflicts(const struct conv_space *space, const struct conv_region *region);

/* Adds a region, trimming or splitting older ones. It joins those that translate alike. One without
 * a module leaves a gap. */
struct conv_error *conv_space_map(struct conv_space_pool *pool, struct conv_space *space,
				  struct conv_region region);

/* Stretches a region over the gaps beside it, into neighbours that translate alike. */
void conv_space_bridge(const struct conv_space *space, struct conv_region *region);

/* The mapping or gap around an address at a given time. */
struct conv_region conv_space_find(const struct conv_space *space, uint64_t runtime_addr,
				   uint64_t time);

#endif

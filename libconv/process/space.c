/*
 * A treap of disjoint regions.
 * A space copies the nodes that it does not own before changing them.
 */
#include "process/space.h"

struct conv_space_node {
	struct conv_region region;
	struct conv_space_node *left;
	struct conv_space_node *right;
	uint64_t owner;
};

/* One change to one space. */
struct edit {
	struct conv_space_pool *pool;
	uint64_t owner;
};

struct halves {
	struct conv_space_node *before;
	struct conv_space_node *after;
};

void conv_space_pool_deinit(struct conv_space_pool *pool)
{
	conv_arena_deinit(&pool->arena);
	pool->unused = NULL;
}

struct conv_space conv_space_share(struct conv_space *space)
{
	space->owner = 0;
	return *space;
}

/*
 * Hashed twice, since one round keeps evenly spaced addresses evenly spaced. The pool's address
 * differs from run to run, so no recording can make the tree deep enough to overflow the stack.
 */
static uint64_t priority_of(struct edit edit, const struct conv_space_node *node)
{
	return conv_hash_integer(conv_hash_integer(node->region.start ^ (uintptr_t)edit.pool));
}

static struct conv_space_node *create_node(struct edit edit, struct conv_space_node contents)
{
	struct conv_space_pool *pool = edit.pool;
	struct conv_space_node *node = pool->unused;
	if (node)
		pool->unused = node->left;
	else
		node = conv_arena_allocate(&pool->arena, sizeof(*node));
	if (!node) {
		pool->out_of_memory = true;
		return NULL;
	}
	*node = contents;
	node->owner = edit.owner;
	return node;
}

/* Nodes below a shared one are shared too. */
static void recycle(struct edit edit, struct conv_space_node *node)
{
	if (!node || node->owner != edit.owner)
		return;
	recycle(edit, node->left);
	recycle(edit, node->right);
	node->left = edit.pool->unused;
	edit.pool->unused = node;
}

static struct conv_space_node *make_own(struct edit edit, struct conv_space_node *node)
{
	return !node || node->owner == edit.owner ? node : create_node(edit, *node);
}

/* Parts the regions that start before an address from the rest. */
static struct halves split(struct edit edit, struct conv_space_node *node, uint64_t runtime_addr)
{
	node = make_own(edit, node);
	if (!node)
		return (struct halves){ 0 };
	if (node->region.start < runtime_addr) {
		struct halves right = split(edit, node->right, runtime_addr);
		node->right = right.before;
		return (struct halves){ node, right.after };
	}
	struct halves left = split(edit, node->left, runtime_addr);
	node->left = left.after;
	return (struct halves){ left.before, node };
}

static struct conv_space_node *join(struct edit edit, struct conv_space_node *before,
				    struct conv_space_node *after)
{
	if (!before || !after)
		return before ? before : after;
	bool before_is_root = priority_of(edit, before) > priority_of(edit, after);
	struct conv_space_node *root = make_own(edit, before_is_root ? before : after);
	if (!root)
		return NULL;
	if (before_is_root)
		root->right = join(edit, root->right, after);
	else
		root->left = join(edit, before, root->left);
	return root;
}

static struct conv_space_node *append(struct edit edit, struct conv_space_node *before,
				      struct conv_region region)
{
	if (region.start >= region.end || !region.module)
		return before;
	return join(edit, before, create_node(edit, (struct conv_space_node){ .region = region }));
}

static bool translate_alike(const struct conv_region *a, const struct conv_region *b)
{
	return a->module == b->module && a->moved == b->moved && a->displacement == b->displacement;
}

static bool conflicts(const struct conv_space_node *node, const struct conv_region *region)
{
	if (!node)
		return false;
	if (region->end <= node->region.start)
		return conflicts(node->left, region);
	if (region->start >= node->region.end)
		return conflicts(node->right, region);
	return !translate_alike(&node->region, region) || conflicts(node->left, region) ||
	       conflicts(node->right, region);
}

bool conv_space_conflicts(const struct conv_space *space, const struct conv_region *region)
{
	return conflicts(space->root, region);
}

/* The time of the oldest region in a tree that translates like `region`, or that of `region`. */
static uint64_t first_mapped_at(const struct conv_space_node *node,
				const struct conv_region *region)
{
	if (!node)
		return region->mapped_at;
	uint64_t left = first_mapped_at(node->left, region);
	uint64_t right = first_mapped_at(node->right, region);
	uint64_t oldest = CONV_MIN(left, right);
	if (translate_alike(&node->region, region))
		oldest = CONV_MIN(oldest, node->region.mapped_at);
	return oldest;
}

/* The mapping that holds an address, or an empty region there. */
static struct conv_region mapping_at(const struct conv_space *space, uint64_t runtime_addr)
{
	struct conv_region found = conv_space_find(space, runtime_addr, UINT64_MAX);
	return found.module ? found
			    : (struct conv_region){ .start = runtime_addr, .end = runtime_addr };
}

struct conv_error *conv_space_map(struct conv_space_pool *pool, struct conv_space *space,
				  struct conv_region region)
{
	if (region.start >= region.end)
		return NULL;
	struct conv_region first = mapping_at(space, region.start);
	if (translate_alike(&first, &region) && first.end >= region.end &&
	    first.mapped_at <= region.mapped_at)
		return NULL;
	if (space->owner == 0)
		space->owner = ++pool->last_owner;
	struct edit edit = { pool, space->owner };

	/* Everything from the first overlapped region to the last is cut out and laid anew. */
	struct conv_region last = mapping_at(space, region.end - 1);
	struct halves at_start = split(edit, space->root, first.start);
	struct halves at_end = split(edit, at_start.after, region.end);
	region.mapped_at = first_mapped_at(at_end.before, &region);
	recycle(edit, at_end.before);

	if (translate_alike(&first, &region))
		region.start = first.start;
	if (translate_alike(&last, &region))
		region.end = last.end;
	first.end = region.start;
	last.start = region.end;

	struct conv_space_node *root = append(edit, at_start.before, first);
	root = append(edit, root, region);
	root = append(edit, root, last);
	space->root = join(edit, root, at_end.after);
	return pool->out_of_memory ? conv_error_no_memory() : NULL;
}

static bool is_alike_at(const struct conv_space *space, uint64_t runtime_addr,
			const struct conv_region *region)
{
	struct conv_region found = conv_space_find(space, runtime_addr, UINT64_MAX);
	return translate_alike(&found, region);
}

void conv_space_bridge(const struct conv_space *space, struct conv_region *region)
{
	if (region->start == 0 || region->start >= region->end)
		return;
	struct conv_region before = conv_space_find(space, region->start - 1, UINT64_MAX);
	uint64_t start = before.module ? region->start : before.start;
	if (start > 0 && is_alike_at(space, start - 1, region))
		region->start = start - 1;

	struct conv_region after = conv_space_find(space, region->end, UINT64_MAX);
	uint64_t end = after.module ? region->end : after.end;
	if (end < UINT64_MAX && is_alike_at(space, end, region))
		region->end = end + 1;
}

struct conv_region conv_space_find(const struct conv_space *space, uint64_t runtime_addr,
				   uint64_t time)
{
	struct conv_region gap = { .start = 0, .end = UINT64_MAX };
	const struct conv_space_node *node = space->root;
	while (node) {
		const struct conv_region *region = &node->region;
		if (runtime_addr < region->start) {
			gap.end = region->start;
			node = node->left;
		} else if (runtime_addr >= region->end) {
			gap.start = region->end;
			node = node->right;
		} else if (time < region->mapped_at) {
			return (struct conv_region){ .start = region->start, .end = region->end };
		} else {
			return *region;
		}
	}
	return gap;
}

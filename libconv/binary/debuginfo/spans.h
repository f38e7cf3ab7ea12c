/* Maps from addresses to numbered owners, made from ranges that may overlap. */
#ifndef CONV_BINARY_DEBUGINFO_SPANS_H
#define CONV_BINARY_DEBUGINFO_SPANS_H

#include "base/vector.h"

struct conv_span {
	uint64_t start;
	uint64_t end; /* exclusive, and above start */
	size_t owner;
};

struct conv_spans CONV_VECTOR_OF(struct conv_span);

/* Orders by start, then by owner. */
int conv_compare_spans(const void *left, const void *right);

/* The span of a map that holds the address, or NULL. */
const struct conv_span *conv_spans_find(const struct conv_spans *map, uint64_t link_addr);

/* The same, and quicker for an address near the one that last set `*guess`. */
const struct conv_span *conv_spans_find_from(const struct conv_spans *map, uint64_t link_addr,
					     size_t *guess);

/* The calls below fill an empty map, and return false if out of memory. */

/* Each range is cut out of the earlier one that it starts in. Parents precede their children. */
bool conv_spans_map_innermost(const struct conv_spans *ranges, struct conv_spans *map);

/*
 * Where ranges overlap the lowest owner wins, except that with `sticky` the owner of the byte
 * before goes on for as long as it has ranges.
 */
bool conv_spans_map_lowest(const struct conv_spans *ranges, bool sticky, struct conv_spans *map);

#endif

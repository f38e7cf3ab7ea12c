/* Propeller's clusters: for each function that ran, the blocks that ran, in their best order. */
#ifndef CONV_LAYOUT_CLUSTERS_H
#define CONV_LAYOUT_CLUSTERS_H

#include "layout/ext_tsp.h"
#include "layout/functions.h"
#include "profile/build/flow.h"

/* Zeroed, these are Propeller's defaults. */
struct conv_cluster_options {
	struct conv_jump_reach reach;
	bool keeps_order;	/* and only splits off what is cold */
	bool keeps_cold_blocks; /* after the hot ones */
};

/* Of a function that has an address map. */
struct conv_cluster {
	uint64_t function; /* its index */
	size_t first_id;
	size_t id_count; /* 0 if it never ran */
	bool has_cold_part;
};

/* Zeroed, it is empty. */
struct conv_clusters {
	CONV_VECTOR(struct conv_cluster) all; /* by address */
	struct conv_indexes ids;	      /* of blocks */
};

void conv_clusters_deinit(struct conv_clusters *clusters);

/* Also sets `whole` and `placed_size` of the functions. It reorders the flow. */
struct conv_error *conv_find_clusters(struct conv_code_map *code, struct conv_flow *flow,
				      struct conv_linked_functions *functions,
				      const struct conv_cluster_options *options,
				      const struct conv_progress *progress,
				      struct conv_clusters *clusters);

#endif

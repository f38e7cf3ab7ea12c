#include "jit/overlay.h"

/* The newest region to cover all addresses below a node. Node n has the children 2n and 2n + 1. */
struct conv_jit_layer {
	uint64_t number;
	uint64_t name_offset;
};

struct conv_error *conv_jit_overlay_init(struct conv_jit_overlay *overlay,
					 const struct conv_jit_hits *hits)
{
	conv_vector_for_each(hit, hits) {
		if (!conv_vector_push(&overlay->runtime_addrs, hit->runtime_addr))
			return conv_error_no_memory();
	}
	conv_numbers_settle(&overlay->runtime_addrs);
	overlay->layers = calloc(2 * overlay->runtime_addrs.count + 1, sizeof(*overlay->layers));
	return overlay->layers ? NULL : conv_error_no_memory();
}

void conv_jit_overlay_deinit(struct conv_jit_overlay *overlay)
{
	conv_vector_deinit(&overlay->runtime_addrs);
	free(overlay->layers);
}

/* The leaf of the first sampled address that is not below `runtime_addr`. */
static size_t leaf_of(const struct conv_jit_overlay *overlay, uint64_t runtime_addr)
{
	return overlay->runtime_addrs.count +
	       conv_numbers_below(&overlay->runtime_addrs, runtime_addr);
}

static size_t leaf_after(const struct conv_jit_overlay *overlay, struct conv_jit_region region)
{
	return leaf_of(overlay, conv_saturating_add(region.runtime_addr, region.size));
}

bool conv_jit_overlay_is_sampled(const struct conv_jit_overlay *overlay,
				 struct conv_jit_region region)
{
	return leaf_of(overlay, region.runtime_addr) < leaf_after(overlay, region);
}

void conv_jit_overlay_lay(struct conv_jit_overlay *overlay, struct conv_jit_region region)
{
	struct conv_jit_layer layer = { ++overlay->regions_laid, region.name_offset };
	size_t first = leaf_of(overlay, region.runtime_addr);
	for (size_t end = leaf_after(overlay, region); first < end; first /= 2, end /= 2) {
		if (first % 2)
			overlay->layers[first++] = layer;
		if (end % 2)
			overlay->layers[--end] = layer;
	}
}

uint64_t conv_jit_overlay_top(const struct conv_jit_overlay *overlay, uint64_t runtime_addr)
{
	struct conv_jit_layer top = { 0 };
	for (size_t node = leaf_of(overlay, runtime_addr); node > 0; node /= 2) {
		if (overlay->layers[node].number > top.number)
			top = overlay->layers[node];
	}
	return top.name_offset;
}

void conv_jit_overlay_name(const struct conv_jit_overlay *overlay, struct conv_jit_hits *hits)
{
	conv_vector_for_each(hit, hits)
		hit->name_offset = conv_jit_overlay_top(overlay, hit->runtime_addr);
}

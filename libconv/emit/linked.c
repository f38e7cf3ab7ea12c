#include "emit/linked.h"

void conv_match_link_addresses(const struct conv_count_set *set, const struct conv_image *image,
			       enum conv_match *matches)
{
	const struct conv_build_id *own_id = conv_image_build_id(image);
	bool is_library = false;
	conv_vector_for_each(module, &set->modules)
		is_library |= module->counts.offset_kind == CONV_OFFSETS_ARE_LINK_ADDRESSES &&
			      conv_build_id_matches(&module->identity.build_id, own_id);
	for (size_t i = 0; i < set->modules.count; i++) {
		const struct conv_module_counts *module = &set->modules.items[i];
		if (module->counts.offset_kind != CONV_OFFSETS_ARE_LINK_ADDRESSES)
			continue;
		if (conv_build_id_matches(&module->identity.build_id, own_id))
			matches[i] = CONV_MATCH_BUILD_ID;
		else if (module->identity.build_id.size > 0 || is_library)
			matches[i] = CONV_MATCH_NONE;
	}
}

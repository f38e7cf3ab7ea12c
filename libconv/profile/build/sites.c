#include "profile/build/sites.h"

#include "profile/build/keys.h"

void conv_sites_deinit(struct conv_sites *sites)
{
	conv_vector_for_each(scope, &sites->scopes)
		conv_vector_deinit(&(*scope)->callers);
	conv_vector_deinit(&sites->all);
	conv_table_deinit(&sites->by_link_addr);
	conv_vector_deinit(&sites->scopes);
	conv_strings_deinit(&sites->scope_keys);
	conv_strings_deinit(&sites->callers_keys);
	conv_vector_deinit(&sites->frames);
	conv_vector_deinit(&sites->key);
	conv_arena_deinit(&sites->arena);
}

/* The functions here that give a pointer or bool fail only for lack of memory. */
static struct conv_tree_function *function_of(struct conv_sites *sites,
					      const struct conv_frame *frame)
{
	return conv_tree_function(sites->tree, frame->function,
				  conv_canonical_length(frame->function));
}

/* The key is each frame's function, and between them the call sites. */
static bool make_key(struct conv_sites *sites)
{
	sites->key.count = 0;
	conv_vector_for_each(frame, &sites->frames) {
		const struct conv_tree_function *function = function_of(sites, frame);
		if (!function || !conv_vector_push(&sites->key, function->number))
			return false;
		struct conv_location call_site = conv_frame_location(frame, true);
		if (frame != conv_vector_last(&sites->frames) &&
		    !(conv_vector_push(&sites->key, call_site.line_offset) &&
		      conv_vector_push(&sites->key, call_site.discriminator)))
			return false;
	}
	return true;
}

static const char *intern_key(const struct conv_sites *sites, struct conv_strings *keys,
			      size_t count)
{
	return conv_strings_intern(keys, (const char *)sites->key.items,
				   count * sizeof(*sites->key.items));
}

static struct conv_inline_scope *add_scope(struct conv_sites *sites)
{
	struct conv_inline_scope *scope = conv_arena_allocate(&sites->arena, sizeof(*scope));
	if (!scope || !conv_vector_push(&sites->scopes, scope))
		return NULL;
	const struct conv_frame *leaf = conv_vector_last(&sites->frames);
	for (const struct conv_frame *frame = sites->frames.items; frame < leaf; frame++) {
		struct conv_tree_frame call = {
			function_of(sites, frame),
			conv_frame_location(frame, sites->tree->profile->flow_sensitive)
		};
		if (!conv_tree_path_append(sites->tree, &scope->callers, call))
			return NULL;
	}
	scope->function = function_of(sites, leaf);
	scope->callers_key = intern_key(sites, &sites->callers_keys, sites->key.count - 1);
	return scope->function && scope->callers_key ? scope : NULL;
}

static bool describe(struct conv_sites *sites, struct conv_site *site)
{
	const char *key =
		make_key(sites) ? intern_key(sites, &sites->scope_keys, sites->key.count) : NULL;
	if (!key)
		return false;
	size_t number = conv_strings_number(key);
	site->scope = number < sites->scopes.count ? sites->scopes.items[number] : add_scope(sites);

	const struct conv_frame *leaf = conv_vector_last(&sites->frames);
	bool flow_sensitive = sites->tree->profile->flow_sensitive;
	site->location = conv_frame_location(leaf, flow_sensitive);
	site->duplication_factor =
		flow_sensitive ? 1 : conv_duplication_factor(leaf->discriminator);
	return site->scope != NULL;
}

struct conv_error *conv_site_at(struct conv_sites *sites, uint64_t link_addr, struct conv_site *ret)
{
	uint64_t position = conv_table_get(&sites->by_link_addr, link_addr);
	if (position > 0) {
		*ret = sites->all.items[position - 1];
		return NULL;
	}
	*ret = (struct conv_site){ 0 };
	CONV_TRY(conv_debuginfo_frames(sites->debuginfo, link_addr, &sites->frames));
	if ((sites->frames.count > 0 && !describe(sites, ret)) ||
	    !conv_vector_push(&sites->all, *ret) ||
	    !conv_table_set(&sites->by_link_addr, link_addr, sites->all.count))
		return conv_error_no_memory();
	return NULL;
}

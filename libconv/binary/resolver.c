#include "binary/resolver.h"

#include "base/buffer.h"
#include "binary/debuginfo/probes.h"
#include "binary/placement.h"

struct conv_disassembly {
	struct conv_disassembler disassembler;
	struct conv_debuginfo *debuginfo;
	struct conv_counts no_counts;
	struct conv_code_map code;
};

static void disassembly_destroy(struct conv_disassembly *disassembly)
{
	conv_code_map_deinit(&disassembly->code);
	conv_debuginfo_destroy(disassembly->debuginfo);
	free(disassembly);
}

static void close_images(struct conv_images *images)
{
	conv_vector_for_each(image, images)
		conv_image_destroy(*image);
	conv_vector_deinit(images);
}

void conv_resolver_release(struct conv_resolver *resolver)
{
	conv_vector_for_each(disassembly, &resolver->disassemblies)
		disassembly_destroy(*disassembly);
	conv_vector_deinit(&resolver->disassemblies);
	close_images(&resolver->found);
	conv_vector_deinit(&resolver->resolutions);
	conv_strings_deinit(&resolver->keys);
}

void conv_resolver_deinit(struct conv_resolver *resolver)
{
	conv_resolver_release(resolver);
	close_images(&resolver->named);
}

/* Takes over the image. Without `search`, no debug info is looked for. */
static struct conv_error *keep_image(struct conv_images *images, struct conv_image *image,
				     const struct conv_search *search, const char *recorded_path)
{
	struct conv_error *error =
		search ? conv_image_find_debug_info(image, search, recorded_path) : NULL;
	if (!error && conv_vector_push(images, image))
		return NULL;
	conv_image_destroy(image);
	return error ? error : conv_error_no_memory();
}

struct conv_error *conv_resolver_add(struct conv_resolver *resolver, const char *path,
				     bool wants_debug_info)
{
	struct conv_image *image;
	CONV_TRY(conv_image_open(path, &image));
	conv_resolver_release(resolver);
	return keep_image(&resolver->named, image, wants_debug_info ? &resolver->search : NULL,
			  NULL);
}

struct conv_error *conv_resolver_open(struct conv_resolver *resolver,
				      const struct conv_module_identity *module,
				      bool wants_debug_info, const struct conv_image **ret)
{
	/* A module is opened once more for its profile, and that gives the warnings. */
	struct conv_search search = resolver->search;
	if (!wants_debug_info)
		search.log = NULL;
	struct conv_image *image;
	CONV_TRY(conv_image_locate(&search, module->path, &module->build_id, &image));
	CONV_TRY(keep_image(&resolver->found, image, wants_debug_info ? &search : NULL,
			    module->path));
	*ret = image;
	return NULL;
}

/* Leaves `*ret` as it is unless some named binary fits the module. */
static struct conv_error *find_named(const struct conv_resolver *resolver,
				     const struct conv_module_identity *module,
				     enum conv_offset_kind kind, const struct conv_image **ret)
{
	enum conv_match best = CONV_MATCH_OTHER_BUILD;
	conv_vector_for_each(image, &resolver->named) {
		enum conv_match match = CONV_MATCH_NONE;
		CONV_TRY(conv_keep_if_fatal(
			conv_match_binary(*image, module, 1, &resolver->match, &match)));
		if (kind == CONV_OFFSETS_ARE_LINK_ADDRESSES && module->build_id.size == 0)
			match = resolver->named.count == 1 ? CONV_MATCH_NAME : CONV_MATCH_NONE;
		if (match > best) {
			best = match;
			*ret = *image;
		}
	}
	return NULL;
}

static struct conv_error *find_image(struct conv_resolver *resolver,
				     const struct conv_module_identity *module,
				     enum conv_offset_kind kind, struct conv_resolution *ret)
{
	CONV_TRY(find_named(resolver, module, kind, &ret->image));
	ret->is_wanted = ret->image || resolver->takes_all_modules;
	conv_vector_for_each(image, &resolver->named)
		ret->is_wanted |= conv_may_hide_binary(*image, module);
	if (ret->is_wanted && !ret->image)
		CONV_TRY(conv_keep_if_fatal(
			conv_resolver_open(resolver, module, false, &ret->image)));
	/* Which library of an archive is the binary shows only once all is counted. */
	ret->is_guess = !ret->image || conv_path_is_archive(module->path);
	/* No counts will be used but those that turn out to be of the only binary. */
	if (!ret->image && resolver->named.count == 1 && !resolver->takes_all_modules)
		ret->image = resolver->named.items[0];
	if (ret->image)
		conv_distance_by_mapping(ret->image, &module->code, &ret->shift.distance);
	return NULL;
}

static struct conv_error *resolve(struct conv_resolver *resolver,
				  const struct conv_module_identity *module,
				  enum conv_offset_kind kind, struct conv_resolution *ret)
{
	CONV_AUTO_BUFFER struct conv_buffer text = { 0 };
	conv_buffer_append(&text, &module->code, sizeof(module->code));
	conv_buffer_format(&text, "%d %s %s", kind, conv_build_id_format(&module->build_id).hex,
			   module->path);
	CONV_TRY(conv_buffer_status(&text));
	const char *key = conv_strings_find(&resolver->keys, text.bytes.items, text.bytes.count);
	if (key) {
		*ret = resolver->resolutions.items[conv_strings_number(key)];
		return NULL;
	}
	CONV_TRY(find_image(resolver, module, kind, ret));
	bool is_kept = conv_vector_reserve(&resolver->resolutions, 1) &&
		       conv_strings_intern(&resolver->keys, text.bytes.items, text.bytes.count) &&
		       conv_vector_push(&resolver->resolutions, *ret);
	return is_kept ? NULL : conv_error_no_memory();
}

struct conv_error *conv_resolve(struct conv_resolver *resolver,
				const struct conv_module_identity *module,
				enum conv_offset_kind kind, struct conv_resolution *ret)
{
	*ret = (struct conv_resolution){ 0 };
	pthread_mutex_lock(&resolver->lock);
	struct conv_error *error = resolve(resolver, module, kind, ret);
	pthread_mutex_unlock(&resolver->lock);
	return error;
}

/* Debug info only says better where functions start, so a binary without it will do. */
static struct conv_error *disassemble(struct conv_resolver *resolver,
				      const struct conv_image *image, enum conv_offset_kind kind,
				      struct conv_disassembler **ret)
{
	conv_vector_for_each(each, &resolver->disassemblies) {
		if ((*each)->code.image == image && (*each)->code.offset_kind == kind) {
			*ret = &(*each)->disassembler;
			return NULL;
		}
	}
	struct conv_disassembly *made = calloc(1, sizeof(*made));
	if (!made)
		return conv_error_no_memory();
	made->disassembler = (struct conv_disassembler){ PTHREAD_MUTEX_INITIALIZER, &made->code };
	made->no_counts.offset_kind = kind;
	struct conv_debuginfo_options options = {
		.thread_count = 1,
		.takes_symbols = !resolver->ignores_probes && conv_image_has_probes(image),
	};
	struct conv_error *error =
		conv_keep_if_fatal(conv_debuginfo_open_with(image, options, &made->debuginfo));
	if (!error)
		error = conv_code_map_init(&made->code, image, made->debuginfo, &made->no_counts);
	if (!error && conv_vector_push(&resolver->disassemblies, made)) {
		*ret = &made->disassembler;
		return NULL;
	}
	disassembly_destroy(made);
	return error ? error : conv_error_no_memory();
}

struct conv_error *conv_resolver_disassemble(struct conv_resolver *resolver,
					     const struct conv_image *image,
					     enum conv_offset_kind kind,
					     struct conv_disassembler **ret)
{
	pthread_mutex_lock(&resolver->lock);
	struct conv_error *error = disassemble(resolver, image, kind, ret);
	pthread_mutex_unlock(&resolver->lock);
	return error;
}

#include "profiles/own_code.h"

#include "emit/placement.h"

void own_code_deinit(struct own_code *code)
{
	conv_images_deinit(&code->located);
}

/* A module that cannot be matched or found has no image, which is no failure. */
static void note_failure(struct own_code *code, struct conv_error *error)
{
	if (error && conv_error_kind(error) == CONV_NO_MEMORY)
		code->lacks_memory = true;
	conv_error_destroy(error);
}

static bool could_be(struct own_code *code, const struct conv_image *image,
		     const struct conv_module_identity *identity)
{
	enum conv_match match = CONV_MATCH_NONE;
	struct conv_match_options options = { .ignore_build_id = true };
	note_failure(code, conv_match_binary(image, identity, 1, &options, &match));
	return conv_match_is_binary(match);
}

static const struct conv_image *find_image(struct own_code *code,
					   const struct conv_module_identity *module)
{
	conv_vector_for_each(image, code->named) {
		if (code->only_one_matters || could_be(code, *image, module))
			return *image;
	}
	if (!code->search)
		return NULL;

	struct conv_image *image = NULL;
	pthread_mutex_lock(&code->lock);
	note_failure(code,
		     conv_image_locate(code->search, module->path, &module->build_id, &image));
	if (image && !conv_vector_push(&code->located, image)) {
		conv_image_destroy(image);
		image = NULL;
		code->lacks_memory = true;
	}
	pthread_mutex_unlock(&code->lock);
	return image;
}

static const void *find_binary(void *context, const struct conv_module_identity *module,
			       struct conv_shift *shift)
{
	const struct conv_image *image = find_image(context, module);
	if (image)
		conv_distance_by_mapping(image, &module->code, &shift->distance);
	return image;
}

static bool is_own_code(const void *image, enum conv_offset_kind kind, uint32_t offset)
{
	uint64_t link_addr;
	if (!conv_image_place(image, kind, offset, &link_addr))
		return false;
	const struct conv_code_section *section = conv_image_section_at(image, link_addr);
	return section && !section->holds_stubs;
}

struct conv_code_test own_code_test(struct own_code *code)
{
	code->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	return (struct conv_code_test){ find_binary, is_own_code, code };
}

struct conv_error *own_code_status(const struct own_code *code)
{
	return code->lacks_memory ? conv_error_no_memory() : NULL;
}

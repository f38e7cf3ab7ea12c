#include "emit/guides.h"

#include "base/buffer.h"
#include "build/guide.h"
#include "debuginfo/probes.h"
#include "emit/placement.h"

struct conv_prepared_guide {
	struct conv_image_guide guide;
	struct conv_debuginfo *debuginfo;
	struct conv_counts no_counts;
	struct conv_code_map code;
};

/* Answers for a module whose offsets differ from those of the binary. */
struct shifted_guide {
	struct conv_code_guide guide;
	struct conv_code_guide *binary;
	struct conv_shift shift;
};

static struct conv_error *describe_shifted(struct conv_code_guide *base, uint32_t offset,
					   struct conv_insn_facts *ret)
{
	const struct shifted_guide *guide = (struct shifted_guide *)base;
	return guide->binary->describe(guide->binary, conv_shift_offset(guide->shift, offset), ret);
}

static struct conv_error *is_straight_shifted(struct conv_code_guide *base, uint32_t first,
					      uint32_t last, bool *ret)
{
	const struct shifted_guide *guide = (struct shifted_guide *)base;
	return guide->binary->is_straight(guide->binary, conv_shift_offset(guide->shift, first),
					  conv_shift_offset(guide->shift, last), ret);
}

static struct conv_error *shift_guide(struct conv_guides *guides, int64_t distance,
				      struct conv_code_guide **guide)
{
	struct shifted_guide *shifted = conv_arena_allocate(&guides->arena, sizeof(*shifted));
	if (!shifted)
		return conv_error_no_memory();
	*shifted = (struct shifted_guide){
		.guide = { describe_shifted, is_straight_shifted, (*guide)->code_id },
		.binary = *guide,
		.shift.distance = distance,
	};
	*guide = &shifted->guide;
	return NULL;
}

void conv_guides_deinit(struct conv_guides *guides)
{
	conv_arena_deinit(&guides->arena);
	conv_vector_for_each(prepared, &guides->prepared) {
		conv_code_map_deinit(&(*prepared)->code);
		conv_debuginfo_destroy((*prepared)->debuginfo);
		free(*prepared);
	}
	conv_vector_deinit(&guides->prepared);
	conv_images_deinit(&guides->located);
	conv_vector_deinit(&guides->plans);
	conv_strings_deinit(&guides->module_keys);
}

static struct conv_error *unless_out_of_memory(struct conv_error *error)
{
	if (error && conv_error_kind(error) == CONV_NO_MEMORY)
		return error;
	conv_error_destroy(error);
	return NULL;
}

/* Debug info only says better where functions start, so a binary without it will do. */
static struct conv_error *prepare(struct conv_guides *guides, const struct conv_image *image,
				  enum conv_offset_kind kind, struct conv_code_guide **ret)
{
	conv_vector_for_each(each, &guides->prepared) {
		*ret = &(*each)->guide.guide;
		if ((*each)->code.image == image && (*each)->code.offset_kind == kind)
			return NULL;
	}
	struct conv_prepared_guide *prepared = calloc(1, sizeof(*prepared));
	if (!prepared || !conv_vector_push(&guides->prepared, prepared)) {
		free(prepared);
		return conv_error_no_memory();
	}
	struct conv_debuginfo_options options = {
		.thread_count = 1,
		.takes_symbols = !guides->ignores_probes && conv_image_has_probes(image),
	};
	CONV_TRY(unless_out_of_memory(
		conv_debuginfo_open_with(image, options, &prepared->debuginfo)));
	prepared->no_counts.offset_kind = kind;
	CONV_TRY(conv_code_map_init(&prepared->code, image, prepared->debuginfo,
				    &prepared->no_counts));
	conv_image_guide_init(&prepared->guide, &prepared->code, prepared->debuginfo);
	*ret = &prepared->guide.guide;
	return NULL;
}

/* Gives the named binary that the module is most likely to be, or NULL. */
static struct conv_error *find_named(const struct conv_guides *guides,
				     const struct conv_module_identity *identity,
				     enum conv_offset_kind kind, const struct conv_image **ret)
{
	const struct conv_match_options no_options = { 0 };
	enum conv_match best = CONV_MATCH_OTHER_BUILD;
	*ret = NULL;
	conv_vector_for_each(image, guides->named) {
		enum conv_match match = CONV_MATCH_NONE;
		CONV_TRY(unless_out_of_memory(conv_match_binary(
			*image, identity, 1, guides->match ? guides->match : &no_options, &match)));
		if (kind == CONV_OFFSETS_ARE_LINK_ADDRESSES && identity->build_id.size == 0)
			match = guides->named->count == 1 ? CONV_MATCH_NAME : CONV_MATCH_NONE;
		if (match > best) {
			best = match;
			*ret = *image;
		}
	}
	return NULL;
}

/* Gives NULL if the module's file is not on this machine. */
static struct conv_error *locate(struct conv_guides *guides,
				 const struct conv_module_identity *identity,
				 const struct conv_image **ret)
{
	struct conv_search search = *guides->search;
	search.log = NULL;
	struct conv_image *image = NULL;
	CONV_TRY(unless_out_of_memory(
		conv_image_locate(&search, identity->path, &identity->build_id, &image)));
	*ret = image;
	if (!image || conv_vector_push(&guides->located, image))
		return NULL;
	conv_image_destroy(image);
	return conv_error_no_memory();
}

static bool may_hide_named(const struct conv_guides *guides,
			   const struct conv_module_identity *module)
{
	conv_vector_for_each(image, guides->named) {
		if (conv_may_hide_binary(*image, module))
			return true;
	}
	return false;
}

static struct conv_error *make_plan(struct conv_guides *guides,
				    const struct conv_module_identity *module,
				    enum conv_offset_kind kind, struct conv_stack_plan *plan)
{
	const struct conv_image *image;
	CONV_TRY(find_named(guides, module, kind, &image));
	plan->is_wanted = image || guides->wants_all_modules || may_hide_named(guides, module);
	if (plan->is_wanted && !image)
		CONV_TRY(locate(guides, module, &image));
	/* Which library of an archive is the binary shows only once all is counted. */
	if (!image || conv_path_is_archive(module->path))
		return NULL;
	CONV_TRY(prepare(guides, image, kind, &plan->guide));
	int64_t distance;
	conv_distance_by_mapping(image, &module->code, &distance);
	return distance != 0 ? shift_guide(guides, distance, &plan->guide) : NULL;
}

/* Each thread asks about each module of each recording, and the answer is worked out once. */
static struct conv_error *find_plan(struct conv_guides *guides,
				    const struct conv_module_identity *module,
				    enum conv_offset_kind kind, struct conv_stack_plan *plan)
{
	CONV_AUTO_BUFFER struct conv_buffer text = { 0 };
	conv_buffer_append(&text, &module->code, sizeof(module->code));
	conv_buffer_format(&text, "%d %s %s", kind, conv_build_id_format(&module->build_id).hex,
			   module->path);
	CONV_TRY(conv_buffer_status(&text));
	const char *key =
		conv_strings_find(&guides->module_keys, text.bytes.items, text.bytes.count);
	if (key) {
		*plan = guides->plans.items[conv_strings_number(key)];
		return NULL;
	}
	CONV_TRY(make_plan(guides, module, kind, plan));
	if (!conv_vector_push(&guides->plans, *plan) ||
	    !conv_strings_intern(&guides->module_keys, text.bytes.items, text.bytes.count))
		return conv_error_no_memory();
	return NULL;
}

static struct conv_error *plan_call_stacks(void *context, const struct conv_module_identity *module,
					   enum conv_offset_kind kind, struct conv_stack_plan *plan)
{
	struct conv_guides *guides = context;
	pthread_mutex_lock(&guides->lock);
	/* After a failure some guide is only half made, and other threads must not be given it. */
	struct conv_error *error = NULL;
	*plan = (struct conv_stack_plan){ 0 };
	if (!guides->has_failed)
		error = find_plan(guides, module, kind, plan);
	guides->has_failed |= error != NULL;
	pthread_mutex_unlock(&guides->lock);
	return error;
}

struct conv_stack_planner conv_guides_planner(struct conv_guides *guides)
{
	guides->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	return (struct conv_stack_planner){ plan_call_stacks, guides };
}

#include "session/owners.h"

#include <limits.h>

/* A binary that is refused matches nothing here. Its own conversion reports why. */
static struct conv_error *match_quietly(struct conv_ownership *ownership,
					const struct conv_image *image,
					const struct conv_match_options *options)
{
	struct conv_error *error =
		conv_place_set(ownership->set, image, options, ownership->matches, NULL);
	if (error)
		memset(ownership->matches, 0,
		       ownership->set->modules.count * sizeof(*ownership->matches));
	return conv_keep_if_fatal(error);
}

static bool is_same_file(const char *a, const char *b)
{
	char real_a[PATH_MAX];
	char real_b[PATH_MAX];
	return realpath(a, real_a) && realpath(b, real_b) && strcmp(real_a, real_b) == 0;
}

/* Of several copies of a build or links to it, the file that ran stands for all. */
static bool was_recorded_in_place(const struct conv_ownership *ownership, const char *path)
{
	char real_path[PATH_MAX];
	if (!realpath(path, real_path) ||
	    strcmp(conv_file_name(path), conv_file_name(real_path)) != 0)
		return false;
	for (size_t i = 0; i < ownership->set->modules.count; i++) {
		if (conv_match_is_binary(ownership->matches[i]) &&
		    strcmp(ownership->set->modules.items[i].identity.path, real_path) == 0)
			return true;
	}
	return false;
}

static bool beats_owner(const struct conv_ownership *ownership, size_t module, const char *path,
			bool is_in_place)
{
	if (ownership->matches[module] != ownership->strengths[module])
		return ownership->matches[module] > ownership->strengths[module];
	if (is_in_place != ownership->are_in_place[module])
		return is_in_place;
	return strcmp(path, ownership->owners[module]) < 0;
}

static void take_if_stronger(struct conv_ownership *ownership, const char *path)
{
	bool is_in_place = was_recorded_in_place(ownership, path);
	for (size_t i = 0; i < ownership->set->modules.count; i++) {
		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the set does not grow */
		if (!conv_match_is_binary(ownership->matches[i]) ||
		    conv_ownership_is_shared(ownership, i) ||
		    !beats_owner(ownership, i, path, is_in_place))
			continue;
		ownership->owners[i] = path;
		ownership->strengths[i] = ownership->matches[i];
		ownership->are_in_place[i] = is_in_place;
	}
}

/* Two files that have only their name in common with a module cannot both have run as it. */
static struct conv_error *check_guesses(const struct conv_ownership *ownership, const char *path)
{
	for (size_t i = 0; i < ownership->set->modules.count; i++) {
		const char *owner = ownership->owners[i];
		if (ownership->matches[i] == CONV_MATCH_NAME &&
		    ownership->strengths[i] == CONV_MATCH_NAME && !is_same_file(owner, path))
			return conv_error_create(
				CONV_AMBIGUOUS,
				"%s: could be %s or %s, and no build id says which; give only the "
				"one that was run",
				ownership->set->modules.items[i].identity.path, owner, path);
	}
	return NULL;
}

struct conv_error *conv_ownership_init(struct conv_ownership *ownership,
				       const struct conv_count_set *set,
				       const struct conv_images *named,
				       const struct conv_match_options *options)
{
	ownership->set = set;
	ownership->owners =
		(const char **)calloc(set->modules.count + 1, sizeof(*ownership->owners));
	ownership->strengths = calloc(set->modules.count + 1, sizeof(*ownership->strengths));
	ownership->matches = calloc(set->modules.count + 1, sizeof(*ownership->matches));
	ownership->are_in_place = calloc(set->modules.count + 1, sizeof(*ownership->are_in_place));
	if (!ownership->owners || !ownership->strengths || !ownership->matches ||
	    !ownership->are_in_place)
		return conv_error_no_memory();
	conv_vector_for_each(image, named) {
		CONV_TRY(match_quietly(ownership, *image, options));
		take_if_stronger(ownership, conv_image_path(*image));
	}
	conv_vector_for_each(image, named) {
		CONV_TRY(match_quietly(ownership, *image, options));
		CONV_TRY(check_guesses(ownership, conv_image_path(*image)));
	}
	return NULL;
}

void conv_ownership_deinit(struct conv_ownership *ownership)
{
	free((void *)ownership->owners);
	free(ownership->strengths);
	free(ownership->matches);
	free(ownership->are_in_place);
}

struct conv_error *conv_ownership_take(struct conv_ownership *ownership,
				       const struct conv_image *image,
				       const struct conv_match_options *options, const char *owner)
{
	CONV_TRY(match_quietly(ownership, image, options));
	for (size_t i = 0; i < ownership->set->modules.count; i++) {
		if (!ownership->owners[i] && conv_match_is_binary(ownership->matches[i]))
			ownership->owners[i] = owner;
	}
	return NULL;
}

const char *conv_ownership_rival(struct conv_ownership *ownership, const struct conv_image *image,
				 const struct conv_match_options *options)
{
	struct conv_match_options alone = *options;
	alone.owners = NULL;
	conv_error_destroy(match_quietly(ownership, image, &alone));
	for (size_t i = 0; i < ownership->set->modules.count; i++) {
		if (conv_match_is_binary(ownership->matches[i]) &&
		    ownership->owners[i] != conv_image_path(image))
			return ownership->owners[i];
	}
	return NULL;
}

struct conv_error *conv_ownership_count_samples(struct conv_ownership *ownership,
						const struct conv_image *image,
						const struct conv_match_options *options,
						struct conv_sample_counts *ret)
{
	*ret = (struct conv_sample_counts){ 0 };
	CONV_TRY(match_quietly(ownership, image, options));
	for (size_t i = 0; i < ownership->set->modules.count; i++) {
		if (conv_match_is_binary(ownership->matches[i]))
			conv_sample_counts_add(ret, ownership->set->modules.items[i].samples);
	}
	return NULL;
}

#include "session/claims.h"

#include <limits.h>

/* A binary that is refused matches nothing here. Its own conversion reports why. */
static struct conv_error *match_quietly(struct conv_claims *claims, const struct conv_image *image,
					const struct conv_match_options *options)
{
	struct conv_error *error =
		conv_place_set(claims->set, image, options, claims->matches, NULL);
	if (error)
		memset(claims->matches, 0, claims->set->modules.count * sizeof(*claims->matches));
	return conv_keep_if_fatal(error);
}

static bool is_same_file(const char *a, const char *b)
{
	char real_a[PATH_MAX];
	char real_b[PATH_MAX];
	return realpath(a, real_a) && realpath(b, real_b) && strcmp(real_a, real_b) == 0;
}

/* Of several copies of a build or links to it, the file that ran stands for all. */
static bool was_recorded_in_place(const struct conv_claims *claims, const char *path)
{
	char real_path[PATH_MAX];
	if (!realpath(path, real_path) ||
	    strcmp(conv_file_name(path), conv_file_name(real_path)) != 0)
		return false;
	for (size_t i = 0; i < claims->set->modules.count; i++) {
		if (conv_match_is_binary(claims->matches[i]) &&
		    strcmp(claims->set->modules.items[i].identity.path, real_path) == 0)
			return true;
	}
	return false;
}

static bool beats_owner(const struct conv_claims *claims, size_t module, const char *path,
			bool is_in_place)
{
	if (claims->matches[module] != claims->strengths[module])
		return claims->matches[module] > claims->strengths[module];
	if (is_in_place != claims->are_in_place[module])
		return is_in_place;
	return strcmp(path, claims->owners[module]) < 0;
}

static void take_if_stronger(struct conv_claims *claims, const char *path)
{
	bool is_in_place = was_recorded_in_place(claims, path);
	for (size_t i = 0; i < claims->set->modules.count; i++) {
		if (!conv_match_is_binary(claims->matches[i]) || conv_claims_is_shared(claims, i) ||
		    !beats_owner(claims, i, path, is_in_place))
			continue;
		claims->owners[i] = path;
		claims->strengths[i] = claims->matches[i];
		claims->are_in_place[i] = is_in_place;
	}
}

/* Two files that have only their name in common with a module cannot both have run as it. */
static struct conv_error *check_guesses(const struct conv_claims *claims, const char *path)
{
	for (size_t i = 0; i < claims->set->modules.count; i++) {
		const char *owner = claims->owners[i];
		if (claims->matches[i] == CONV_MATCH_NAME &&
		    claims->strengths[i] == CONV_MATCH_NAME && !is_same_file(owner, path))
			return conv_error_create(
				CONV_AMBIGUOUS,
				"%s: could be %s or %s, and no build id says which; give only the "
				"one that was run",
				claims->set->modules.items[i].identity.path, owner, path);
	}
	return NULL;
}

struct conv_error *conv_claims_init(struct conv_claims *claims, const struct conv_count_set *set,
				    const struct conv_images *named,
				    const struct conv_match_options *options)
{
	claims->set = set;
	claims->owners = (const char **)calloc(set->modules.count + 1, sizeof(*claims->owners));
	claims->strengths = calloc(set->modules.count + 1, sizeof(*claims->strengths));
	claims->matches = calloc(set->modules.count + 1, sizeof(*claims->matches));
	claims->are_in_place = calloc(set->modules.count + 1, sizeof(*claims->are_in_place));
	if (!claims->owners || !claims->strengths || !claims->matches || !claims->are_in_place)
		return conv_error_no_memory();
	conv_vector_for_each(image, named) {
		CONV_TRY(match_quietly(claims, *image, options));
		take_if_stronger(claims, conv_image_path(*image));
	}
	conv_vector_for_each(image, named) {
		CONV_TRY(match_quietly(claims, *image, options));
		CONV_TRY(check_guesses(claims, conv_image_path(*image)));
	}
	return NULL;
}

void conv_claims_deinit(struct conv_claims *claims)
{
	free((void *)claims->owners);
	free(claims->strengths);
	free(claims->matches);
	free(claims->are_in_place);
}

struct conv_error *conv_claims_take(struct conv_claims *claims, const struct conv_image *image,
				    const struct conv_match_options *options, const char *owner)
{
	CONV_TRY(match_quietly(claims, image, options));
	for (size_t i = 0; i < claims->set->modules.count; i++) {
		if (!claims->owners[i] && conv_match_is_binary(claims->matches[i]))
			claims->owners[i] = owner;
	}
	return NULL;
}

const char *conv_claims_rival(struct conv_claims *claims, const struct conv_image *image,
			      const struct conv_match_options *options)
{
	struct conv_match_options alone = *options;
	alone.owners = NULL;
	conv_error_destroy(match_quietly(claims, image, &alone));
	for (size_t i = 0; i < claims->set->modules.count; i++) {
		if (conv_match_is_binary(claims->matches[i]) &&
		    claims->owners[i] != conv_image_path(image))
			return claims->owners[i];
	}
	return NULL;
}

struct conv_error *conv_claims_count_samples(struct conv_claims *claims,
					     const struct conv_image *image,
					     const struct conv_match_options *options,
					     struct conv_sample_counts *ret)
{
	*ret = (struct conv_sample_counts){ 0 };
	CONV_TRY(match_quietly(claims, image, options));
	for (size_t i = 0; i < claims->set->modules.count; i++) {
		if (conv_match_is_binary(claims->matches[i]))
			conv_sample_counts_add(ret, claims->set->modules.items[i].samples);
	}
	return NULL;
}

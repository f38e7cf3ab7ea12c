#include "emit/claims.h"

#include <limits.h>

/* A binary that is refused matches nothing here. Its own conversion reports why. */
static struct conv_error *match_quietly(struct conv_claims *claims, const struct conv_image *image,
					const struct conv_match_options *options)
{
	struct conv_error *error = conv_match_set(claims->set, image, options, claims->matches);
	if (!error || conv_error_kind(error) == CONV_NO_MEMORY)
		return error;
	conv_error_destroy(error);
	memset(claims->matches, 0, claims->set->modules.count * sizeof(*claims->matches));
	return NULL;
}

static bool is_same_file(const char *a, const char *b)
{
	char real_a[PATH_MAX];
	char real_b[PATH_MAX];
	return realpath(a, real_a) && realpath(b, real_b) && strcmp(real_a, real_b) == 0;
}

static void take_if_stronger(struct conv_claims *claims, const char *path)
{
	for (size_t i = 0; i < claims->set->modules.count; i++) {
		enum conv_match match = claims->matches[i];
		/* Without mappings, one module holds the addresses of every binary. */
		bool is_shared = claims->set->modules.items[i].counts.offset_kind ==
				 CONV_OFFSETS_ARE_LINK_ADDRESSES;
		if (conv_match_is_binary(match) && match > claims->strengths[i] && !is_shared) {
			claims->owners[i] = path;
			claims->strengths[i] = match;
		}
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
	if (!claims->owners || !claims->strengths || !claims->matches)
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

/* What kind of profile was checked, and the flags with which the compiler applies it. */
#include "analysis/assessment.h"

#include "profile/name_table.h"
#include "trace/folder.h"

/* The compiler encodes no larger discriminator, unless it is flow-sensitive. */
enum {
	BASE_DISCRIMINATOR_MAX = 4095
};

struct choice {
	bool applies;
	const char *word;
};

static bool add_choices(struct conv_texts *list, const struct choice *choices, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (choices[i].applies && !conv_vector_push(list, choices[i].word))
			return false;
	}
	return true;
}

bool conv_profile_has_unique_names(const struct conv_assessment *assessment)
{
	conv_vector_for_each(name, &assessment->profile->names.all) {
		if (strstr(*name, CONV_UNIQUE_SUFFIX))
			return true;
	}
	return assessment->profile->hashed_unique_names;
}

bool conv_binary_shares_unique_names(const struct conv_assessment *assessment)
{
	conv_vector_for_each(function, &assessment->fitting.built.functions) {
		if (strstr((*function)->name, CONV_UNIQUE_SUFFIX) &&
		    conv_outline_find(&assessment->outline, (*function)->guid))
			return true;
	}
	return false;
}

static bool has_wide_discriminator(const struct conv_profile_nodes *nodes)
{
	conv_vector_for_each(node, nodes) {
		conv_vector_for_each(line, &(*node)->lines) {
			if (line->location.discriminator > BASE_DISCRIMINATOR_MAX)
				return true;
		}
		if (has_wide_discriminator(&(*node)->inlinees))
			return true;
	}
	return false;
}

/* Only the extbinary format can say so, and otherwise clang has to be told. */
static bool is_secretly_flow_sensitive(const struct conv_assessment *assessment)
{
	const struct conv_inputs *inputs = assessment->inputs;
	if (!inputs->profile_path || inputs->profile_has_flags)
		return false;
	conv_vector_for_each(image, &assessment->session->resolver.named) {
		if (conv_image_is_flow_sensitive(*image))
			return true;
	}
	return assessment->sampled.sum.profile.flow_sensitive ||
	       has_wide_discriminator(&assessment->profile->functions);
}

static bool is_flow_sensitive(const struct conv_assessment *assessment)
{
	return assessment->profile->flow_sensitive || is_secretly_flow_sensitive(assessment);
}

bool conv_list_traits(const struct conv_assessment *assessment, struct conv_texts *traits)
{
	const struct conv_profile *profile = assessment->profile;
	enum conv_evidence evidence = assessment->sampled.quality.evidence;
	const struct choice choices[] = {
		{ true, profile->probe_based ? "probes" : "lines" },
		{ is_flow_sensitive(assessment), "flow-sensitive" },
		{ assessment->profile_has_contexts || profile->pre_inlined, "contexts" },
		{ assessment->is_estimate || evidence != CONV_FROM_BRANCHES, "addresses-only" },
		{ profile->hashed_names, "md5" },
	};
	return add_choices(traits, choices, CONV_ARRAY_COUNT(choices));
}

/* A static library from another compiler must not decide, so the counts vote. */
enum conv_producer_kind conv_assessed_compiler(const struct conv_assessment *assessment)
{
	const struct conv_profile *profile = assessment->profile;
	if (profile->gcov_version)
		return CONV_PRODUCER_GCC;
	uint64_t votes[CONV_PRODUCER_COUNT] = { 0 };
	bool is_built = false;
	conv_vector_for_each(function, &profile->functions) {
		const struct conv_outline_function *built =
			conv_outline_find(&assessment->fitting.built,
					  conv_profile_name_hash(profile, (*function)->name));
		if (built)
			conv_accumulate(&votes[built->compiler], (*function)->total);
		is_built |= built != NULL;
	}
	conv_vector_for_each(binary, &assessment->sampled.binaries) {
		if (!is_built)
			conv_accumulate(&votes[binary->code.main_compiler], binary->code.counted);
	}
	enum conv_producer_kind winner = CONV_PRODUCER_CLANG;
	for (enum conv_producer_kind kind = 0; kind < CONV_PRODUCER_COUNT; kind++) {
		if (votes[kind] > votes[winner] && kind != CONV_PRODUCER_ASSEMBLER)
			winner = kind;
	}
	bool is_other = winner == CONV_PRODUCER_GCC || winner == CONV_PRODUCER_RUSTC;
	return is_other && !profile->probe_based ? winner : CONV_PRODUCER_CLANG;
}

static const char *path_for_flags(const struct conv_assessment *assessment)
{
	const char *path = assessment->inputs->profile_path;
	return path && conv_path_is_file(path) ? path : "PROFILE";
}

/* The path of a profile in another format would mislead. */
static bool list_gcc_flags(const struct conv_assessment *assessment, struct conv_buffer *storage,
			   struct conv_texts *flags)
{
	conv_buffer_format(storage, "-fauto-profile=%s",
			   assessment->profile->gcov_version ? path_for_flags(assessment)
							     : "PROFILE");
	return conv_vector_push(flags, conv_buffer_text(storage)) && !storage->failed &&
	       conv_vector_push(flags, "-g");
}

static bool list_rustc_flags(const struct conv_assessment *assessment, struct conv_buffer *storage,
			     struct conv_texts *flags)
{
	conv_buffer_format(storage, "-Zprofile-sample-use=%s", path_for_flags(assessment));
	const struct choice choices[] = {
		{ true, conv_buffer_text(storage) },
		{ true, "-Zdebug-info-for-profiling" },
		{ true, "-Cllvm-args=-sample-profile-use-profi" },
		{ is_flow_sensitive(assessment), "-Cllvm-args=-enable-fs-discriminator" },
		{ is_secretly_flow_sensitive(assessment), "-Cllvm-args=-profile-isfs" },
	};
	return !storage->failed && add_choices(flags, choices, CONV_ARRAY_COUNT(choices));
}

static bool list_clang_flags(const struct conv_assessment *assessment, struct conv_buffer *storage,
			     struct conv_texts *flags)
{
	conv_buffer_format(storage, "-fprofile-sample-use=%s", path_for_flags(assessment));
	bool has_probes = assessment->profile->probe_based;
	bool is_unique = conv_profile_has_unique_names(assessment) ||
			 conv_binary_shares_unique_names(assessment);
	/* Probes imply unique names. Hashes alone do not show whether the build opted out. */
	bool sees_names =
		!assessment->profile->hashed_names || assessment->fitting.built.functions.count > 0;
	bool opts_out = has_probes && sees_names && !is_unique;
	bool needs_passes = is_flow_sensitive(assessment);
	bool needs_telling = is_secretly_flow_sensitive(assessment);
	const struct choice choices[] = {
		{ true, conv_buffer_text(storage) },
		{ true,
		  has_probes ? "-fpseudo-probe-for-profiling" : "-fdebug-info-for-profiling" },
		{ is_unique, "-funique-internal-linkage-names" },
		{ opts_out, "-fno-unique-internal-linkage-names" },
		/* A callee's counts are reached only by inlining it, even from another file. */
		{ assessment->contexts_are_nested, "-flto=thin" },
		{ needs_passes, "-mllvm" },
		{ needs_passes, "-enable-fs-discriminator" },
		{ needs_telling, "-mllvm" },
		{ needs_telling, "-profile-isfs" },
	};
	return !storage->failed && add_choices(flags, choices, CONV_ARRAY_COUNT(choices));
}

bool conv_list_compiler_flags(const struct conv_assessment *assessment, struct conv_buffer *storage,
			      struct conv_texts *flags)
{
	switch (conv_assessed_compiler(assessment)) {
	case CONV_PRODUCER_GCC:
		return list_gcc_flags(assessment, storage, flags);
	case CONV_PRODUCER_RUSTC:
		return list_rustc_flags(assessment, storage, flags);
	default:
		return list_clang_flags(assessment, storage, flags);
	}
}

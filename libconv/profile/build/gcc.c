/*
 * gcc applies a profile before it clones, splits or unrolls anything. So each copy of code is first
 * counted by itself, and the copies are then added up into the functions of the source.
 */
#include "profile/build/gcc.h"

#include "profile/build/gcc_copies.h"
#include "profile/build/lines.h"
#include "profile/gcov.h"

#define SEVERAL_FILES UINT64_MAX

struct joiner {
	struct conv_gcc_dialect dialect;
	const struct conv_gcc_copies *origins;
	const struct conv_profile *copies;
	struct conv_profile *profile;
	struct conv_table calls_joined; /* by the number of a part's name */
	/* By the number of a function's name: the address of its file's name, or SEVERAL_FILES. */
	struct conv_table files;
	bool joins_namesakes; /* in a second pass, which leaves out all other functions */
};

/* How much of a copy's counts to take. */
struct share {
	uint64_t taken;
	uint64_t whole;
	bool is_of_part;
};

static const struct share everything = { 1, 1, false };

static void joiner_deinit(struct joiner *joiner)
{
	conv_table_deinit(&joiner->calls_joined);
	conv_table_deinit(&joiner->files);
}

/* Rounds up, so that code that ran does not look dead. */
static uint64_t share_of(uint64_t count, struct share share)
{
	return (uint64_t)(((unsigned __int128)count * share.taken + share.whole - 1) / share.whole);
}

/* NULL if out of memory. */
static const char *source_name(struct joiner *joiner, const char *copy)
{
	return conv_strings_intern(&joiner->profile->names, copy,
				   conv_gcov_name_length(joiner->dialect.gcov_version, copy));
}

/* NULL if out of memory. */
static const char *inlinee_name(struct joiner *joiner, const char *described)
{
	CONV_AUTO_FREE char *name = strdup(described);
	if (!name)
		return NULL;
	conv_gcc_rename_inlinee(joiner->dialect, name);
	return source_name(joiner, name);
}

static struct conv_error *join_node(struct joiner *joiner, struct conv_profile_node *sum,
				    const struct conv_profile_node *copy, struct share share);

/*
 * To gcc, a part is still in the body of its function, wherever that was inlined. Each caller gets
 * the part's counts in proportion to its calls. Parts that parts call are left for the top level.
 */
static struct conv_error *join_called_part(struct joiner *joiner, struct conv_profile_node *sum,
					   const struct conv_call_target *call)
{
	const struct conv_profile_node *part =
		conv_profile_find_function(joiner->copies, call->name);
	/* The debug info may give the function only its plain name, which the symbol contains. */
	if (call->count == 0 || !strstr(part->name, sum->name))
		return NULL;
	if (!conv_table_add(&joiner->calls_joined, conv_strings_number(part->name), call->count))
		return conv_error_no_memory();
	return join_node(joiner, sum, part, (struct share){ call->count, part->head_count, true });
}

static struct conv_error *join_line(struct joiner *joiner, struct conv_profile_node *sum,
				    const struct conv_profile_line *line, struct share share)
{
	struct conv_profile_line *summed =
		conv_profile_line(sum, conv_gcc_location(joiner->dialect, line->location));
	if (!summed)
		return conv_error_no_memory();
	uint32_t multiplicity = conv_gcc_multiplicity(joiner->dialect, line->location);
	conv_accumulate(&summed->count,
			conv_saturating_multiply(share_of(line->count, share), multiplicity));
	conv_vector_for_each(target, &line->targets) {
		if (conv_gcc_is_part(target->name))
			continue;
		const char *name = source_name(joiner, target->name);
		if (!name)
			return conv_error_no_memory();
		CONV_TRY(conv_profile_add_call_target(joiner->profile, summed, name,
						      share_of(target->count, share)));
	}
	conv_vector_for_each(target, &line->targets) {
		if (conv_gcc_is_part(target->name) && !share.is_of_part)
			CONV_TRY(join_called_part(joiner, sum, target));
	}
	return NULL;
}

static struct conv_error *join_node(struct joiner *joiner, struct conv_profile_node *sum,
				    const struct conv_profile_node *copy, struct share share)
{
	conv_vector_for_each(line, &copy->lines)
		CONV_TRY(join_line(joiner, sum, line, share));
	conv_vector_for_each(inlinee, &copy->inlinees) {
		const char *name = inlinee_name(joiner, (*inlinee)->name);
		struct conv_location site =
			conv_gcc_location(joiner->dialect, (*inlinee)->call_site);
		struct conv_profile_node *summed =
			name ? conv_profile_inlinee(joiner->profile, sum, site, name) : NULL;
		if (!summed)
			return conv_error_no_memory();
		CONV_TRY(join_node(joiner, summed, *inlinee, share));
	}
	return NULL;
}

static struct conv_error *note_file(struct joiner *joiner, const struct conv_profile_node *function,
				    const char *file)
{
	if (!joiner->origins->tells_files_apart)
		return NULL;
	uint32_t number = conv_strings_number(function->name);
	uint64_t known = conv_table_get(&joiner->files, number);
	bool is_only = known == 0 || known == (uintptr_t)file;
	return conv_table_set(&joiner->files, number, is_only ? (uintptr_t)file : SEVERAL_FILES)
		       ? NULL
		       : conv_error_no_memory();
}

static struct conv_error *join_function(struct joiner *joiner, const struct conv_profile_node *copy,
					struct share share)
{
	const char *name = source_name(joiner, copy->name);
	struct conv_profile_node *sum = name ? conv_profile_function(joiner->profile, name) : NULL;
	if (!sum)
		return conv_error_no_memory();
	struct conv_gcc_origin origin = conv_gcc_origin_of(joiner->origins, copy->name);
	if (!joiner->joins_namesakes) {
		CONV_TRY(note_file(joiner, sum, origin.file));
	} else {
		if (conv_table_get(&joiner->files, conv_strings_number(name)) != SEVERAL_FILES)
			return NULL;
		sum->has_counts_without_file |= origin.file[0] == '\0';
		sum = conv_profile_namesake(joiner->profile, sum, origin.described_name,
					    origin.file);
		if (!sum)
			return conv_error_no_memory();
	}
	if (!share.is_of_part)
		conv_accumulate(&sum->head_count, copy->head_count);
	return join_node(joiner, sum, copy, share);
}

static struct conv_error *join_rest_of_part(struct joiner *joiner,
					    const struct conv_profile_node *part)
{
	uint64_t joined = conv_table_get(&joiner->calls_joined, conv_strings_number(part->name));
	if (joined == 0)
		return join_function(joiner, part, (struct share){ 1, 1, true });
	if (joined >= part->head_count)
		return NULL;
	struct share rest = { part->head_count - joined, part->head_count, true };
	return join_function(joiner, part, rest);
}

static struct conv_error *join_copies(struct joiner *joiner)
{
	conv_vector_for_each(copy, &joiner->copies->functions) {
		if (!conv_gcc_is_part((*copy)->name))
			CONV_TRY(join_function(joiner, *copy, everything));
	}
	conv_vector_for_each(copy, &joiner->copies->functions) {
		if (conv_gcc_is_part((*copy)->name))
			CONV_TRY(join_rest_of_part(joiner, *copy));
	}
	conv_vector_for_each(function, &joiner->profile->functions)
		conv_node_recount_total(*function);
	return NULL;
}

static struct conv_error *join_namesakes(struct joiner *joiner)
{
	conv_table_deinit(&joiner->calls_joined);
	joiner->calls_joined = (struct conv_table){ 0 };
	joiner->joins_namesakes = true;
	return join_copies(joiner);
}

static bool run_ends_by(const void *run, const void *link_addr)
{
	return ((const struct conv_run *)run)->end <= *(const uint64_t *)link_addr;
}

/* The runs must be flat. */
static uint64_t count_at(const struct conv_runs *runs, uint64_t link_addr)
{
	size_t index = conv_vector_partition(runs, run_ends_by, &link_addr);
	bool is_covered = index < runs->count && runs->items[index].start <= link_addr;
	return is_covered ? runs->items[index].count : 0;
}

/*
 * A stack has one more branch than it has ranges, so calls outnumber the runs of the code that they
 * enter. gcc would send the surplus down whichever path is cold, and make it look warm.
 */
static struct conv_error *level_head_counts(const struct conv_calls *calls,
					    const struct conv_runs *runs,
					    struct conv_profile *by_copy)
{
	CONV_CLEANUP(conv_table_deinit) struct conv_table calls_by_entry = { 0 };
	conv_vector_for_each(call, calls) {
		/* The calls of a part are only compared with each other. */
		if (conv_gcc_is_part(call->callee->name))
			continue;
		uint64_t entry = call->branch.target;
		uint64_t ran = count_at(runs, entry);
		uint64_t room = ran - CONV_MIN(ran, conv_table_get(&calls_by_entry, entry));
		if (!conv_table_add(&calls_by_entry, entry, call->branch.count))
			return conv_error_no_memory();
		if (ran == 0 || call->branch.count <= room)
			continue;
		struct conv_profile_node *copy =
			conv_profile_find_function(by_copy, call->callee->name);
		copy->head_count -= CONV_MIN(copy->head_count, call->branch.count - room);
	}
	return NULL;
}

/* Such a function only shares its name in the debug info with a sampled one, as lambdas do. */
static bool is_unsampled(const struct conv_profile_node *function, const void *context)
{
	(void)context;
	return function->total == 0 && function->head_count == 0;
}

static struct conv_error *note_run(struct joiner *joiner, struct conv_gcc_copies *copies,
				   uint32_t offset, uint64_t first_us)
{
	uint64_t link_addr;
	if (offset == CONV_OFFSET_EXTERNAL ||
	    !conv_code_map_link_addr(copies->code, offset, &link_addr))
		return NULL;
	const struct conv_function *copy;
	CONV_TRY(conv_gcc_copy_at(copies, link_addr, &copy));
	if (!copy)
		return NULL;
	const char *name = source_name(joiner, copy->name);
	if (!name)
		return conv_error_no_memory();
	struct conv_profile_node *function = conv_profile_find_function(joiner->profile, name);
	if (!function)
		return NULL;
	conv_node_note_run(function, first_us + 1);
	for (size_t i = 0; function->namesakes && i < function->namesakes->by_file.count; i++) {
		struct conv_profile_node *namesake = function->namesakes->by_file.items[i];
		if (strcmp(namesake->name, copies->origins.items[copy->number].file) == 0)
			conv_node_note_run(namesake, first_us + 1);
	}
	return NULL;
}

/* gcc -fprofile-reorder-functions puts functions in the order of these times. */
static struct conv_error *note_first_runs(struct joiner *joiner, struct conv_gcc_copies *copies,
					  const struct conv_triples *triples)
{
	conv_vector_for_each(triple, &triples->all) {
		if (triple->first_us == CONV_TIME_UNKNOWN)
			continue;
		CONV_TRY(note_run(joiner, copies, triple->source, triple->first_us));
		CONV_TRY(note_run(joiner, copies, triple->target, triple->first_us));
		if (conv_triple_is_hit(triple))
			CONV_TRY(note_run(joiner, copies, triple->next, triple->first_us));
	}
	return NULL;
}

struct conv_error *conv_build_for_gcc(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				      const struct conv_counts *counts, struct conv_flow *flow,
				      const struct conv_build_options *options,
				      struct conv_profile *profile)
{
	CONV_CLEANUP(conv_gcc_copies_deinit) struct conv_gcc_copies copies = {
		.image = code->image,
		.code = code,
		.debuginfo = debuginfo,
	};
	CONV_TRY(conv_gcc_choose_dialect(code->image, debuginfo, &flow->runs, options,
					 &copies.dialect));
	copies.tells_files_apart = copies.dialect.gcov_version == CONV_GCOV_SUMMARY;
	CONV_AUTO_VECTOR struct conv_calls calls = { 0 };
	CONV_TRY(conv_gcc_find_calls(&copies, flow, &calls));
	CONV_TRY(conv_add_zero_runs(debuginfo, options->zero_all_functions, &flow->runs));
	CONV_TRY(conv_runs_flatten(&flow->runs));
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile by_copy = { 0 };
	CONV_TRY(conv_count_lines_of_copies(&copies, &flow->runs, &calls, options, &by_copy));
	CONV_TRY(level_head_counts(&calls, &flow->runs, &by_copy));

	CONV_CLEANUP(joiner_deinit) struct joiner joiner = { .dialect = copies.dialect,
							     .origins = &copies,
							     .copies = &by_copy,
							     .profile = profile };
	profile->gcov_version = copies.dialect.gcov_version;
	CONV_TRY(join_copies(&joiner));
	if (copies.tells_files_apart)
		CONV_TRY(join_namesakes(&joiner));
	if (!options->zero_all_functions)
		conv_profile_remove_functions(profile, is_unsampled, NULL);
	if (profile->gcov_version == CONV_GCOV_SUMMARY)
		CONV_TRY(note_first_runs(&joiner, &copies, &counts->triples));
	return NULL;
}

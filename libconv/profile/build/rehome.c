#include "profile/build/rehome.h"

#include "base/buffer.h"
#include "profile/build/keys.h"
#include "profile/build/lookup.h"
#include "profile/context.h"
#include "profile/merge.h"

enum {
	NOTABLE_PERCENT = 5
};

struct mover {
	struct conv_profile *profile;
	const struct conv_image *image;
	struct conv_debuginfo *debuginfo;

	struct conv_profile_nodes strays;   /* the top-level functions that clang does not find */
	struct conv_profile_nodes detached; /* inlinees on their way to the top level */
	struct conv_strings versioned;	    /* the functions that have a resolver */
	struct conv_strings split;	    /* those that parts were split from */
	struct conv_table link_addrs;	    /* of the latter, by the numbers of their names */
	struct conv_buffer name;
};

static void mover_deinit(struct mover *mover)
{
	conv_vector_deinit(&mover->strays);
	conv_vector_for_each(node, &mover->detached)
		conv_profile_node_deinit(*node);
	conv_vector_deinit(&mover->detached);
	conv_strings_deinit(&mover->versioned);
	conv_strings_deinit(&mover->split);
	conv_table_deinit(&mover->link_addrs);
	conv_buffer_deinit(&mover->name);
}

/* NULL if out of memory. */
static struct conv_profile_node *function_named(struct mover *mover, const char *name,
						size_t length, const char *suffix)
{
	mover->name.bytes.count = 0;
	conv_buffer_append(&mover->name, name, length);
	conv_buffer_append_text(&mover->name, suffix);
	const char *text = conv_buffer_text(&mover->name);
	return mover->name.failed ? NULL : conv_profile_function(mover->profile, text);
}

/* Where clang looks for the function. NULL if out of memory. */
static struct conv_profile_node *home_of(struct mover *mover, const struct conv_profile_node *node)
{
	return function_named(mover, node->name, conv_lookup_length(node->name), "");
}

static void empty(struct conv_profile_node *node)
{
	conv_profile_node_deinit(node);
	*node = (struct conv_profile_node){ .name = node->name };
}

/* Adds all of `source` to `sum`, which is NULL if there was no memory for it, and empties it. */
static struct conv_error *move(struct conv_profile *profile, struct conv_profile_node *sum,
			       struct conv_profile_node *source)
{
	if (!sum)
		return conv_error_no_memory();
	sum->attributes |= source->attributes;
	CONV_TRY(conv_node_add_counts(profile, sum, source));
	conv_vector_for_each(each, &source->inlinees) {
		struct conv_profile_node *inlinee = *each;
		CONV_TRY(move(profile,
			      conv_profile_inlinee(profile, sum, inlinee->call_site, inlinee->name),
			      inlinee));
	}
	empty(source);
	return NULL;
}

static uint64_t sum_of_own_lines(const struct conv_profile_node *node)
{
	uint64_t sum = 0;
	conv_vector_for_each(line, &node->lines)
		conv_accumulate(&sum, line->count);
	return sum;
}

/* An inlinee has no head count, so the compiler takes the count of its first line. */
static uint64_t entries_of(const struct conv_profile_node *node)
{
	const struct conv_profile_line *line = node->lines.count > 0 ? node->lines.items : NULL;
	if (node->inlinees.count == 0)
		return line ? line->count : 0;
	const struct conv_profile_node *inlinee = node->inlinees.items[0];
	bool is_line_first = line && conv_compare_locations(line->location, inlinee->call_site) < 0;
	return is_line_first ? line->count : entries_of(inlinee);
}

/*
 * Takes out the inlinees that clang does not get to from above: those behind a late call, and all
 * of a node that `is_lost` itself. They still get their counts as top-level functions.
 */
static struct conv_error *detach_inlinees(struct mover *mover, struct conv_profile_node *node,
					  bool is_lost)
{
	for (size_t i = node->inlinees.count; i-- > 0;) {
		struct conv_profile_node *inlinee = node->inlinees.items[i];
		if (inlinee->total == 0 || inlinee->attributes & CONV_COPIED_INTO_BASE)
			continue;
		bool is_cut_off = is_lost || conv_is_late_call(node->name, inlinee->name);
		bool leaves = is_cut_off && conv_is_looked_up(inlinee->name) &&
			      !conv_is_await_wrapper(inlinee->name);
		uint64_t total_before = inlinee->total;
		CONV_TRY(detach_inlinees(mover, inlinee, is_cut_off && !leaves));
		node->total -= CONV_MIN(node->total, total_before - (leaves ? 0 : inlinee->total));
		if (!leaves)
			continue;
		if (!conv_vector_push(&mover->detached, inlinee))
			return conv_error_no_memory();
		conv_vector_remove(&node->inlinees, i);
		inlinee->head_count = entries_of(inlinee);
		inlinee->attributes = 0;
	}
	return NULL;
}

static struct conv_error *raise_detached(struct mover *mover)
{
	conv_vector_for_each(node, &mover->detached)
		CONV_TRY(move(mover->profile, conv_profile_function(mover->profile, (*node)->name),
			      *node));
	mover->detached.count = 0;
	return NULL;
}

static bool note_symbol(struct mover *mover, const struct conv_symbol *symbol)
{
	const char *name = symbol->name;
	if (conv_is_resolver(name) && !conv_is_looked_up(name))
		return conv_strings_intern(&mover->versioned, name, conv_lookup_length(name));
	const char *split =
		mover->split.all.count == 0
			? NULL
			: conv_strings_find(&mover->split, name, conv_canonical_length(name));
	return !split || symbol->link_addr == 0 ||
	       conv_table_set(&mover->link_addrs, conv_strings_number(split), symbol->link_addr);
}

static bool is_version(const struct mover *mover, const char *name)
{
	return !conv_is_looked_up(name) && !conv_is_resolver(name) && !strstr(name, ".ifunc") &&
	       conv_split_origin_length(name) == 0 && !conv_is_outlined_region(name) &&
	       conv_strings_find(&mover->versioned, name, conv_lookup_length(name));
}

/* Makes clang visit the function, and give it the counts of `home`. */
static struct conv_error *call_by_name(struct mover *mover, struct conv_profile_node *home,
				       const char *name)
{
	return conv_add_call_to(mover->profile, home, CONV_ROLL_CALL, name, 0);
}

/* The highest counts first. */
static int compare_strays(const void *left, const void *right)
{
	const struct conv_profile_node *a = *(struct conv_profile_node *const *)left;
	const struct conv_profile_node *b = *(struct conv_profile_node *const *)right;
	int order = CONV_COMPARE(sum_of_own_lines(b), sum_of_own_lines(a));
	return order ? order : strcmp(a->name, b->name);
}

static struct conv_error *list_strays(struct mover *mover)
{
	conv_vector_for_each(function, &mover->profile->functions) {
		const char *name = (*function)->name;
		size_t origin_length = conv_split_origin_length(name);
		if ((!conv_is_looked_up(name) && !conv_vector_push(&mover->strays, *function)) ||
		    (origin_length > 0 && !conv_strings_intern(&mover->split, name, origin_length)))
			return conv_error_no_memory();
	}
	conv_vector_for_each(symbol, conv_image_symbols(mover->image)) {
		if (!note_symbol(mover, symbol))
			return conv_error_no_memory();
	}
	return NULL;
}

static void count_from(struct conv_location *location, uint32_t declaration_line)
{
	location->line_offset = (location->line_offset - declaration_line) & UINT16_MAX;
}

/* The part's lines count from the top of the file. Its code is no copy, so counts do not add up. */
static struct conv_error *rejoin_split_part(struct mover *mover, struct conv_profile_node *part)
{
	const char *symbol =
		conv_strings_find(&mover->split, part->name, conv_split_origin_length(part->name));
	uint64_t link_addr = conv_table_get(&mover->link_addrs, conv_strings_number(symbol));
	CONV_AUTO_VECTOR struct conv_frames frames = { 0 };
	if (link_addr != 0)
		CONV_TRY(conv_debuginfo_frames(mover->debuginfo, link_addr, &frames));
	if (frames.count == 0)
		return NULL;
	const char *origin = frames.items[0].function;
	struct conv_profile_node *whole =
		function_named(mover, origin, conv_canonical_length(origin), "");
	if (!whole)
		return conv_error_no_memory();
	if (whole == part)
		return NULL;
	conv_vector_for_each(line, &whole->lines) {
		struct conv_call_target *call = conv_profile_find_call_target(line, part->name);
		if (call)
			conv_vector_remove(&line->targets, call - line->targets.items);
	}
	conv_vector_for_each(line, &part->lines) {
		count_from(&line->location, frames.items[0].declaration_line);
		const struct conv_profile_line *twin =
			conv_profile_find_line(whole, line->location);
		line->count -= twin ? CONV_MIN(line->count, twin->count) : 0;
	}
	conv_vector_for_each(inlinee, &part->inlinees)
		count_from(&(*inlinee)->call_site, frames.items[0].declaration_line);
	part->head_count = 0;
	return move(mover->profile, whole, part);
}

/* The body is inlined, or else was a calling context. NULL if the function is no shell. */
static struct conv_profile_node *body_of(const struct mover *mover,
					 const struct conv_profile_node *shell,
					 struct conv_location *call_site)
{
	conv_vector_for_each(inlinee, &shell->inlinees) {
		*call_site = (*inlinee)->call_site;
		if (conv_is_region_body((*inlinee)->name))
			return *inlinee;
	}
	conv_vector_for_each(line, &shell->lines) {
		*call_site = line->location;
		if (line->targets.count == 1 && conv_is_region_body(line->targets.items[0].name))
			return conv_profile_find_function(mover->profile,
							  line->targets.items[0].name);
	}
	return NULL;
}

/* Every shell calls its body on its first line, but clang tells those calls apart by name. */
static struct conv_error *move_body_home(struct mover *mover, struct conv_profile_node *shell)
{
	struct conv_location site;
	struct conv_profile_node *body = body_of(mover, shell, &site);
	if (!body)
		return NULL;
	struct conv_profile_node *home = home_of(mover, shell);
	if (!home)
		return conv_error_no_memory();
	conv_accumulate(&home->total, body->total);
	home->head_count = CONV_MAX(home->head_count, shell->head_count);
	body->head_count = 0;
	CONV_TRY(move(mover->profile, conv_profile_inlinee(mover->profile, home, site, body->name),
		      body));
	empty(shell);
	return call_by_name(mover, home, shell->name);
}

/* Under its own name, a region would be visited, and get counts that are not its own. */
static struct conv_error *displace(struct mover *mover, struct conv_profile_node *node)
{
	if (node->total == 0) {
		empty(node);
		return NULL;
	}
	CONV_TRY(detach_inlinees(mover, node, true));
	return move(mover->profile,
		    function_named(mover, node->name, strlen(node->name), CONV_DISPLACED_SUFFIX),
		    node);
}

/* Only one of a function and its regions can have the name, and the hottest comes first. */
static struct conv_error *place_region(struct mover *mover, struct conv_profile_node *region)
{
	/* Probes are known by their function's checksum, so no other name will do for them. */
	if (conv_lookup_length(region->name) == 0 || mover->profile->probe_based)
		return detach_inlinees(mover, region, true);
	struct conv_profile_node *home = home_of(mover, region);
	if (!home)
		return conv_error_no_memory();
	if (conv_profile_find_line(home, CONV_ROLL_CALL) ||
	    sum_of_own_lines(region) <= sum_of_own_lines(home))
		return displace(mover, region);
	CONV_TRY(displace(mover, home));
	CONV_TRY(move(mover->profile, home, region));
	return call_by_name(mover, home, region->name);
}

static struct conv_error *place_strays(struct mover *mover)
{
	bool has_lines = !mover->profile->probe_based;
	conv_vector_for_each(stray, &mover->strays) {
		if (has_lines && conv_split_origin_length((*stray)->name) > 0)
			CONV_TRY(rejoin_split_part(mover, *stray));
	}
	conv_vector_for_each(stray, &mover->strays) {
		if (has_lines && conv_is_region_shell((*stray)->name))
			CONV_TRY(move_body_home(mover, *stray));
	}
	conv_vector_sort(&mover->strays, compare_strays);
	conv_vector_for_each(stray, &mover->strays) {
		const char *name = (*stray)->name;
		if ((*stray)->total > 0 && conv_is_outlined_region(name))
			CONV_TRY(place_region(mover, *stray));
		else if (has_lines && is_version(mover, name))
			CONV_TRY(move(mover->profile, home_of(mover, *stray), *stray));
	}
	return NULL;
}

/* Those that this machine did not run get the counts too, for the machines that will. */
static struct conv_error *call_versions(struct mover *mover)
{
	if (mover->versioned.all.count == 0 || mover->profile->probe_based)
		return NULL;
	conv_vector_for_each(symbol, conv_image_symbols(mover->image)) {
		if (!is_version(mover, symbol->name))
			continue;
		const char *name = conv_strings_find(&mover->versioned, symbol->name,
						     conv_lookup_length(symbol->name));
		struct conv_profile_node *home = conv_profile_find_function(mover->profile, name);
		if (home && home->total > 0)
			CONV_TRY(call_by_name(mover, home, symbol->name));
	}
	return NULL;
}

static bool was_emptied(const struct conv_profile_node *function, const void *context)
{
	(void)context;
	return function->head_count == 0 && function->lines.count == 0 &&
	       function->inlinees.count == 0;
}

static uint64_t sum_of_lines(const struct conv_profile_node *node)
{
	uint64_t sum = sum_of_own_lines(node);
	conv_vector_for_each(inlinee, &node->inlinees)
		conv_accumulate(&sum, sum_of_lines(*inlinee));
	return sum;
}

/* The percentage of the line counts that clang will not find. */
static double share_of_strays(const struct conv_profile *profile,
			      const struct conv_profile_node **hottest)
{
	uint64_t all = 0;
	uint64_t lost = 0;
	*hottest = NULL;
	conv_vector_for_each(function, &profile->functions) {
		uint64_t counts = sum_of_lines(*function);
		conv_accumulate(&all, counts);
		if (conv_is_looked_up((*function)->name))
			continue;
		conv_accumulate(&lost, counts);
		if (!*hottest || (*function)->total > (*hottest)->total)
			*hottest = *function;
	}
	return conv_percent(lost, all);
}

static struct conv_error *rehome(struct conv_profile *profile, const struct conv_image *image,
				 struct conv_debuginfo *debuginfo)
{
	CONV_CLEANUP(mover_deinit) struct mover mover = { .profile = profile,
							  .image = image,
							  .debuginfo = debuginfo };
	conv_vector_for_each(function, &profile->functions)
		CONV_TRY(detach_inlinees(&mover, *function, false));
	CONV_TRY(raise_detached(&mover));
	CONV_TRY(list_strays(&mover));
	CONV_TRY(place_strays(&mover));
	CONV_TRY(raise_detached(&mover));
	CONV_TRY(call_versions(&mover));
	if (mover.strays.count > 0)
		conv_profile_remove_functions(profile, was_emptied, NULL);
	return NULL;
}

static bool has_stray_context(const struct conv_profile *profile)
{
	conv_vector_for_each(context, &profile->functions) {
		struct conv_context_frame leaf = conv_context_leaf((*context)->name);
		const char *dot = memchr(leaf.name, '.', leaf.name_length);
		if (dot && (*context)->total > 0)
			return true;
	}
	return false;
}

/* Contexts cannot be moved. They only refine counts, so they give way if that saves many. */
static struct conv_error *trade_contexts(struct conv_profile *profile, struct conv_profile *plain,
					 const struct conv_image *image,
					 struct conv_debuginfo *debuginfo,
					 const struct conv_log *log)
{
	const struct conv_profile_node *hottest;
	CONV_TRY(conv_profile_without_contexts(profile, plain));
	double saved = share_of_strays(plain, &hottest);
	if (!hottest || saved <= NOTABLE_PERCENT)
		return NULL;
	const char *example = hottest->name;
	CONV_TRY(rehome(plain, image, debuginfo));
	saved -= share_of_strays(plain, &hottest);
	if (saved <= NOTABLE_PERCENT)
		return NULL;
	conv_warn(log, CONV_WEAK_PROFILE,
		  "%s: gets a profile without calling contexts, as with them clang would miss "
		  "%.1f%% of the counts, such as those of %s",
		  conv_image_path(image), saved, example);
	struct conv_profile contexts = *profile;
	*profile = *plain;
	*plain = contexts;
	return NULL;
}

struct conv_error *conv_rehome_counts(struct conv_profile *profile, const struct conv_image *image,
				      struct conv_debuginfo *debuginfo, const struct conv_log *log)
{
	CONV_CLEANUP(conv_profile_deinit) struct conv_profile plain = { 0 };
	if (!profile->context_sensitive)
		CONV_TRY(rehome(profile, image, debuginfo));
	else if (has_stray_context(profile))
		CONV_TRY(trade_contexts(profile, &plain, image, debuginfo, log));

	const struct conv_profile_node *hottest;
	double lost = share_of_strays(profile->context_sensitive ? &plain : profile, &hottest);
	if (hottest && lost > NOTABLE_PERCENT)
		conv_warn(
			log, CONV_LOST_DATA,
			"%s: clang will not apply %.1f%% of the profile, such as the counts of %s; %-s",
			conv_image_path(image), lost, hottest->name,
			conv_lookup_remedy(hottest->name));
	return NULL;
}

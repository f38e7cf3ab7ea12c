#include "profile/rebase/carry.h"

#include "profile/build/estimate.h"
#include "profile/build/keys.h"
#include "profile/loading.h"
#include "profile/name_table.h"

/* What has become of an old function's counts so far. */
struct tally {
	bool is_in_profile;
	bool has_counts_left;
	uint64_t counts;
	uint64_t dropped;
	enum conv_fate reason;
};

struct carrier {
	struct conv_pairing *pairing;
	const struct conv_profile *profile;
	bool keeps_changed_probes;
	struct conv_profile *rebased;
	struct conv_rebase_report *report;

	struct tally *tallies;		/* by old function */
	struct conv_table single_stems; /* of the new functions without a partner */
	CONV_VECTOR(struct conv_context_frame) frames;
	struct conv_buffer text;
};

static void carrier_deinit(struct carrier *carrier)
{
	free(carrier->tallies);
	conv_table_deinit(&carrier->single_stems);
	conv_vector_deinit(&carrier->frames);
	conv_buffer_deinit(&carrier->text);
}

/* One mention of a function in the profile, and where it goes. */
struct route {
	struct conv_release_function *old; /* NULL if it is copied as it is */
	struct conv_release_function *new;
	const char *name;		 /* of the rebased profile; NULL if it has none */
	const struct conv_line_map *map; /* NULL if its locations stay */
	enum conv_fate fate;		 /* the best that its counts can have */
};

uint64_t conv_guid_in_profile(const struct conv_profile *profile, const char *name, size_t length)
{
	uint64_t hash;
	if (profile->hashed_names && conv_name_is_hash(name, length, &hash))
		return hash;
	/* The outline's names lack the number that ThinLTO gives a promoted function. */
	const char *suffix = memmem(name, length, ".llvm.", strlen(".llvm."));
	return conv_hash_of_text(name, suffix ? (size_t)(suffix - name) : length);
}

static struct conv_context_frame frame_named(const char *name)
{
	return (struct conv_context_frame){ .name = name, .name_length = strlen(name) };
}

static struct route find_route(const struct carrier *carrier, struct conv_context_frame frame)
{
	uint64_t guid = conv_guid_in_profile(carrier->profile, frame.name, frame.name_length);
	struct conv_release_function *old = conv_release_find(&carrier->pairing->old, guid);
	if (!old)
		return (struct route){ .fate = CONV_FATE_FOREIGN };
	return (struct route){ .old = old, .new = old->partner };
}

static struct conv_error *name_route(struct carrier *carrier, struct conv_context_frame frame,
				     struct route *route)
{
	struct conv_profile *rebased = carrier->rebased;
	if (route->old && !route->new) {
		bool has_namesake = conv_table_get(&carrier->single_stems, route->old->stem) != 0;
		route->fate = has_namesake ? CONV_FATE_AMBIGUOUS : CONV_FATE_NO_FUNCTION;
		return NULL;
	}
	const struct conv_outline_function *new = route->old ? route->new->outlined : NULL;
	bool is_renamed = new && new->guid != route->old->outlined->guid;
	if (is_renamed)
		route->fate = CONV_MAX(route->fate, CONV_FATE_MOVED);
	if (is_renamed && rebased->hashed_names) {
		rebased->hashed_unique_names |= strstr(new->name, CONV_UNIQUE_SUFFIX) != NULL;
		carrier->text.bytes.count = 0;
		conv_buffer_append_decimal(&carrier->text, new->guid);
		frame = frame_named(conv_buffer_text(&carrier->text));
	} else if (new && !rebased->hashed_names) {
		frame = frame_named(new->name);
	}
	route->name = conv_strings_intern(&rebased->names, frame.name, frame.name_length);
	return route->name ? conv_buffer_status(&carrier->text) : conv_error_no_memory();
}

/* `checksum` is 0 where the profile gives none, as for the callers in a context. */
static struct conv_error *finish_route(struct carrier *carrier, struct conv_context_frame frame,
				       uint64_t checksum, struct route *route)
{
	CONV_TRY(name_route(carrier, frame, route));
	if (!route->old || !route->new)
		return NULL;
	if (!carrier->profile->probe_based)
		return conv_pairing_map(carrier->pairing, route->old, route->new, &route->map);

	/* Probes are numbered along the control flow, so with another checksum they mean others. */
	struct conv_mark mark = { .kind = CONV_MARK_CHECKSUM,
				  .value =
					  checksum ? checksum : conv_release_checksum(route->old) };
	bool has_none = !conv_release_checksum(route->old) && !conv_release_checksum(route->new);
	if (!has_none &&
	    !conv_outline_has(&carrier->pairing->new.outline, route->new->outlined->guid, mark))
		route->fate = carrier->keeps_changed_probes ? CONV_FATE_LEFT_STALE
							    : CONV_FATE_OTHER_CHECKSUM;
	return NULL;
}

static uint32_t offset_of_line_zero(const struct conv_release_function *function)
{
	return -function->outlined->declaration_line & UINT16_MAX;
}

/* These two go between the locations of a profile and those of places. */
static struct conv_location as_place(const struct carrier *carrier, const struct route *route,
				     struct conv_location location)
{
	if (carrier->pairing->old.outline.is_flow_sensitive)
		location.discriminator = conv_flow_sensitive_base(location.discriminator);
	if (location.line_offset != 0 && location.line_offset == offset_of_line_zero(route->old))
		location.line_offset = CONV_LINE_ZERO;
	return location;
}

static struct conv_location as_location(const struct carrier *carrier, const struct route *route,
					struct conv_location place, struct conv_location before)
{
	if (place.line_offset == CONV_LINE_ZERO)
		place.line_offset = offset_of_line_zero(route->new);
	if (carrier->pairing->old.outline.is_flow_sensitive &&
	    carrier->pairing->new.outline.is_flow_sensitive)
		place.discriminator |=
			before.discriminator - conv_flow_sensitive_base(before.discriminator);
	return place;
}

static enum conv_fate fate_of_move(enum conv_certainty certainty, struct conv_location from,
				   struct conv_location to)
{
	if (certainty != CONV_MATCHED)
		return certainty == CONV_INFERRED ? CONV_FATE_INFERRED : CONV_FATE_NO_LINE;
	return conv_compare_locations(from, to) == 0 ? CONV_FATE_UNCHANGED : CONV_FATE_MOVED;
}

struct calls {
	const struct conv_release_call *first;
	const struct conv_release_call *last; /* NULL if there is none */
};

static bool call_is_before(const void *item, const void *key)
{
	return conv_compare_release_calls(item, key) < 0;
}

static bool call_is_not_after(const void *item, const void *key)
{
	return conv_compare_release_calls(item, key) <= 0;
}

/* Those from `low` to `high`, which may have a callee or only a stem. */
static struct calls find_calls(const struct conv_release_function *caller,
			       struct conv_release_call low, struct conv_location high)
{
	size_t start = conv_vector_partition(&caller->calls, call_is_before, &low);
	low.location = high;
	size_t end = conv_vector_partition(&caller->calls, call_is_not_after, &low);
	if (start == end)
		return (struct calls){ 0 };
	return (struct calls){ &caller->calls.items[start], &caller->calls.items[end - 1] };
}

static bool calls_at(const struct conv_release_function *caller,
		     struct conv_release_function *callee, struct conv_location place)
{
	struct conv_release_call call = { callee->stem, place, .callee = callee };
	return find_calls(caller, call, place).last != NULL;
}

enum scope {
	AT_PLACE,
	ON_LINE,
	IN_FUNCTION,
};

/* The call of a function with that stem, if the scope has just one. */
static const struct conv_release_call *only_call(const struct conv_release_function *caller,
						 uint64_t stem, struct conv_location place,
						 enum scope scope)
{
	struct conv_release_call low = { .stem = stem, .location = place };
	if (scope >= ON_LINE) {
		low.location.discriminator = 0;
		place.discriminator = UINT32_MAX;
	}
	if (scope >= IN_FUNCTION) {
		low.location.line_offset = 0;
		place.line_offset = UINT32_MAX;
	}
	struct calls calls = find_calls(caller, low, place);
	return calls.last && conv_compare_release_calls(calls.first, calls.last) == 0 ? calls.first
										      : NULL;
}

/*
 * The new caller's own call, if it has one that must be the old one. That is better evidence than
 * the line, and says which of several namesakes is meant.
 */
static const struct conv_release_call *find_new_call(const struct route *caller,
						     const struct route *callee,
						     struct conv_location from,
						     struct conv_location to, bool is_placed)
{
	if (!callee->old || !calls_at(caller->old, callee->old, from) ||
	    (is_placed && callee->new && calls_at(caller->new, callee->new, to)))
		return NULL;
	uint64_t stem = callee->new ? callee->new->stem : callee->old->stem;
	for (enum scope scope = is_placed ? AT_PLACE : IN_FUNCTION; scope <= IN_FUNCTION; scope++) {
		const struct conv_release_call *call = only_call(caller->new, stem, to, scope);
		/* Differently optimized, two builds may each show another of two namesakes. */
		bool is_other = call && callee->new && call->callee != callee->new &&
				(scope != AT_PLACE || call->callee->partner);
		if (call && !is_other && only_call(caller->old, callee->old->stem, from, scope))
			return call;
	}
	return NULL;
}

/* `callee` is NULL for a plain line, and may get another function. */
static enum conv_fate move(const struct carrier *carrier, const struct route *route,
			   struct conv_location *location, struct route *callee)
{
	if (conv_fate_is_dropped(route->fate) || !route->map ||
	    conv_compare_locations(*location, CONV_ROLL_CALL) == 0)
		return route->fate;
	struct conv_location before = *location;
	struct conv_location from = as_place(carrier, route, before);
	struct conv_location to = from;
	enum conv_certainty certainty = conv_move_location(route->map, &to);
	const struct conv_release_call *call =
		callee ? find_new_call(route, callee, from, to, certainty != CONV_UNPLACED) : NULL;
	if (call) {
		callee->new = call->callee;
		to = call->location;
		certainty = CONV_MATCHED;
	}
	*location = as_location(carrier, route, to, before);
	return CONV_MAX(route->fate, fate_of_move(certainty, before, *location));
}

static void account(struct carrier *carrier, const struct route *route, enum conv_fate fate,
		    uint64_t count)
{
	conv_accumulate(&carrier->report->counts[fate], count);
	conv_accumulate(&carrier->report->read, count);
	if (conv_fate_is_dropped(fate))
		conv_accumulate(&carrier->report->dropped, count);
	if (!route->old)
		return;
	struct tally *tally = &carrier->tallies[route->old->outlined->number];
	conv_accumulate(&tally->counts, count);
	tally->has_counts_left |= !conv_fate_is_dropped(fate);
	if (conv_fate_is_dropped(fate)) {
		conv_accumulate(&tally->dropped, count);
		tally->reason = CONV_MAX(tally->reason, fate);
	}
}

/* What another binary's function calls or has inlined is that binary's too. */
static struct route route_to_callee(const struct carrier *carrier, const struct route *caller,
				    const char *name)
{
	return caller->old ? find_route(carrier, frame_named(name))
			   : (struct route){ .fate = CONV_FATE_FOREIGN };
}

static struct conv_error *carry_line(struct carrier *carrier, const struct route *route,
				     const struct conv_profile_line *line,
				     struct conv_profile_node *copy)
{
	struct conv_location location = line->location;
	enum conv_fate fate = move(carrier, route, &location, NULL);
	account(carrier, route, fate, line->count);
	if (conv_fate_is_dropped(fate))
		return NULL;
	if (!conv_load_line(copy, location, line->count))
		return conv_error_no_memory();
	conv_vector_for_each(target, &line->targets) {
		struct route callee = route_to_callee(carrier, route, target->name);
		location = line->location;
		move(carrier, route, &location, &callee);
		CONV_TRY(name_route(carrier, frame_named(target->name), &callee));
		if (callee.name && !conv_load_target(copy, callee.name, target->count))
			return conv_error_no_memory();
	}
	return NULL;
}

static bool has_place_for_a_line(const struct carrier *carrier, const struct route *route,
				 const struct conv_profile_node *node)
{
	conv_vector_for_each(line, &node->lines) {
		struct conv_location location = line->location;
		if (!conv_fate_is_dropped(move(carrier, route, &location, NULL)))
			return true;
	}
	return node->lines.count == 0 || node->inlinees.count > 0;
}

/*
 * Appends a node without lines to `siblings`, unless all its counts are to be dropped: the compiler
 * would then take the function for cold.
 */
static struct conv_error *begin_copy(struct carrier *carrier, struct route *route,
				     const struct conv_profile_node *node,
				     struct conv_profile_nodes *siblings, const char *name,
				     struct conv_profile_node **ret)
{
	*ret = NULL;
	if (!conv_fate_is_dropped(route->fate) && !has_place_for_a_line(carrier, route, node))
		route->fate = CONV_FATE_NO_LINE;
	if (conv_fate_is_dropped(route->fate))
		return NULL;
	*ret = conv_load_node(carrier->rebased, siblings, name);
	if (!*ret)
		return conv_error_no_memory();
	(*ret)->total = node->total;
	(*ret)->head_count = node->head_count;
	(*ret)->checksum = node->checksum;
	(*ret)->attributes = node->attributes;
	return NULL;
}

/* The name of the context in `frames`, or of its leaf. NULL if out of memory. */
static const char *top_level_name(struct carrier *carrier)
{
	if (!carrier->profile->context_sensitive)
		return conv_vector_last(&carrier->frames)->name;
	carrier->text.bytes.count = 0;
	conv_context_format(&carrier->text, carrier->frames.items, carrier->frames.count);
	const char *text = conv_buffer_text(&carrier->text);
	return carrier->text.failed
		       ? NULL
		       : conv_strings_intern(&carrier->rebased->names, text, strlen(text));
}

/* The counts of an inlinee that has lost its call still say how the function runs. */
static struct conv_error *begin_detached(struct carrier *carrier, struct route *route,
					 const struct conv_profile_node *node,
					 struct conv_profile_node **ret)
{
	carrier->frames.count = 0;
	if (!conv_vector_push(&carrier->frames, frame_named(route->name)))
		return conv_error_no_memory();
	CONV_TRY(begin_copy(carrier, route, node, &carrier->rebased->functions,
			    top_level_name(carrier), ret));
	if (*ret) {
		(*ret)->attributes = 0;
		(*ret)->head_count = node->lines.count > 0 ? node->lines.items[0].count : 0;
	}
	return NULL;
}

static struct conv_error *carry_body(struct carrier *carrier, const struct route *route,
				     const struct conv_profile_node *node,
				     struct conv_profile_node *copy);

/* `caller` is NULL if it is dropped. */
static struct conv_error *carry_inlinee(struct carrier *carrier, const struct route *outer,
					const struct conv_profile_node *node,
					struct conv_profile_node *caller)
{
	struct route route = route_to_callee(carrier, outer, node->name);
	struct conv_location site = node->call_site;
	enum conv_fate fate_of_call = move(carrier, outer, &site, &route);
	CONV_TRY(finish_route(carrier, frame_named(node->name), node->checksum, &route));
	bool is_detached = !caller || conv_fate_is_dropped(fate_of_call);
	bool has_other_copy = node->attributes & CONV_COPIED_INTO_BASE;
	route.fate = CONV_MAX(route.fate,
			      is_detached && !has_other_copy ? CONV_FATE_DETACHED : fate_of_call);

	struct conv_profile_node *copy = NULL;
	if (!is_detached)
		CONV_TRY(begin_copy(carrier, &route, node, &caller->inlinees, route.name, &copy));
	else if (!conv_fate_is_dropped(route.fate))
		CONV_TRY(begin_detached(carrier, &route, node, &copy));
	CONV_TRY(carry_body(carrier, &route, node, copy));
	uint64_t total_left = copy && !is_detached ? copy->total : 0;
	if (copy && !is_detached)
		copy->call_site = site;
	if (caller)
		caller->total -= CONV_MIN(caller->total, node->total - total_left);
	return NULL;
}

/* `copy` is NULL if the route drops everything. A function is no colder for losing some lines. */
static struct conv_error *carry_body(struct carrier *carrier, const struct route *route,
				     const struct conv_profile_node *node,
				     struct conv_profile_node *copy)
{
	if (route->old)
		carrier->tallies[route->old->outlined->number].is_in_profile = true;
	conv_vector_for_each(line, &node->lines)
		CONV_TRY(carry_line(carrier, route, line, copy));
	conv_vector_for_each(inlinee, &node->inlinees)
		CONV_TRY(carry_inlinee(carrier, route, *inlinee, copy));
	return NULL;
}

/* Fills `frames` with as much of the context's end as can be placed, and routes its leaf. */
static struct conv_error *route_context(struct carrier *carrier,
					const struct conv_profile_node *node, struct route *route)
{
	const char *rest = node->name;
	struct conv_context_frame frame = frame_named(rest);
	if (carrier->profile->context_sensitive)
		conv_context_next(&rest, &frame);
	else
		rest = NULL;
	carrier->frames.count = 0;
	*route = find_route(carrier, frame);
	enum conv_fate fate_of_call = CONV_FATE_UNCHANGED;
	for (;;) {
		CONV_TRY(finish_route(carrier, frame, rest ? 0 : node->checksum, route));
		route->fate = CONV_MAX(route->fate, fate_of_call);
		struct conv_context_frame moved = frame_named(route->name ? route->name : "");
		moved.call_site = frame.call_site;
		if (!conv_vector_push(&carrier->frames, moved))
			return conv_error_no_memory();
		if (!conv_context_next(&rest, &frame))
			return NULL;
		struct route callee = find_route(carrier, frame);
		fate_of_call = move(carrier, route, &conv_vector_last(&carrier->frames)->call_site,
				    &callee);
		if (conv_fate_is_dropped(fate_of_call)) {
			fate_of_call = CONV_FATE_DETACHED;
			carrier->frames.count = 0;
		}
		*route = callee;
	}
}

static struct conv_error *carry_function(struct carrier *carrier,
					 const struct conv_profile_node *node)
{
	struct route route;
	struct conv_profile_node *copy;
	CONV_TRY(route_context(carrier, node, &route));
	CONV_TRY(begin_copy(carrier, &route, node, &carrier->rebased->functions,
			    top_level_name(carrier), &copy));
	if (copy && route.fate == CONV_FATE_DETACHED && carrier->frames.count == 1)
		copy->attributes = 0;
	return carry_body(carrier, &route, node, copy);
}

/* A function that is listed and has no counts is cold, so one that has lost them all must go. */
static struct conv_error *carry_symbols(struct carrier *carrier)
{
	conv_vector_for_each(symbol, &carrier->profile->symbol_list.all) {
		const char *name = *symbol;
		const struct conv_release_function *old =
			conv_release_find(&carrier->pairing->old,
					  conv_hash_of_text(name, conv_canonical_length(name)));
		const struct tally *tally = old ? &carrier->tallies[old->outlined->number] : NULL;
		if (old && (!old->partner || (tally->dropped > 0 && !tally->has_counts_left)))
			continue;
		if (old && old->partner->outlined->guid != old->outlined->guid)
			name = old->partner->outlined->name;
		if (!conv_strings_intern(&carrier->rebased->symbol_list, name, strlen(name)))
			return conv_error_no_memory();
	}
	return NULL;
}

static const char *keep_name(struct conv_rebase_report *report,
			     const struct conv_release_function *function)
{
	const char *name = function->outlined->name;
	return conv_strings_intern(&report->names, name, strlen(name));
}

/* False if out of memory. */
static bool report_function(struct conv_rebase_report *report,
			    const struct conv_release_function *old, const struct tally *tally)
{
	const struct conv_release_function *new = old->partner;
	bool is_renamed = new && new->stem != old->stem;
	report->functions++;
	report->functions_rehashed +=
		new && !is_renamed && new->outlined->guid != old->outlined->guid;
	if (!is_renamed && tally->dropped == 0)
		return true;
	struct conv_rebased_function row = {
		.name = keep_name(report, old),
		.new_name = is_renamed ? keep_name(report, new) : NULL,
		.counts = tally->counts,
		.dropped = tally->dropped,
		.reason = tally->reason,
	};
	return row.name &&
	       (!is_renamed || (row.new_name && conv_vector_push(&report->renamed, row))) &&
	       (row.dropped == 0 || conv_vector_push(&report->losers, row));
}

static int compare_counts(const void *left, const void *right)
{
	const struct conv_rebased_function *a = left;
	const struct conv_rebased_function *b = right;
	return a->counts != b->counts ? CONV_COMPARE(b->counts, a->counts)
				      : strcmp(a->name, b->name);
}

static int compare_losses(const void *left, const void *right)
{
	const struct conv_rebased_function *a = left;
	const struct conv_rebased_function *b = right;
	return a->dropped != b->dropped ? CONV_COMPARE(b->dropped, a->dropped)
					: strcmp(a->name, b->name);
}

static struct conv_error *report_functions(const struct carrier *carrier)
{
	conv_vector_for_each(old, &carrier->pairing->old.functions) {
		const struct tally *tally = &carrier->tallies[old->outlined->number];
		if (tally->is_in_profile && !report_function(carrier->report, old, tally))
			return conv_error_no_memory();
	}
	conv_vector_sort(&carrier->report->renamed, compare_counts);
	conv_vector_sort(&carrier->report->losers, compare_losses);
	return NULL;
}

static void copy_traits(struct conv_profile *rebased, const struct conv_profile *profile)
{
	rebased->flow_sensitive = profile->flow_sensitive;
	rebased->probe_based = profile->probe_based;
	rebased->context_sensitive = profile->context_sensitive;
	rebased->pre_inlined = profile->pre_inlined;
	rebased->partial = profile->partial;
	rebased->hashed_names = profile->hashed_names;
	rebased->hashed_unique_names = profile->hashed_unique_names;
}

struct conv_error *conv_carry_profile(struct conv_pairing *pairing,
				      const struct conv_profile *profile, bool keeps_changed_probes,
				      struct conv_profile *rebased,
				      struct conv_rebase_report *report)
{
	CONV_CLEANUP(carrier_deinit) struct carrier carrier = {
		.pairing = pairing,
		.profile = profile,
		.keeps_changed_probes = keeps_changed_probes,
		.rebased = rebased,
		.report = report,
		.tallies = calloc(pairing->old.functions.count + 1, sizeof(struct tally)),
	};
	if (!carrier.tallies)
		return conv_error_no_memory();
	conv_vector_for_each(new, &pairing->new.functions) {
		if (!new->partner && !conv_table_set(&carrier.single_stems, new->stem, 1))
			return conv_error_no_memory();
	}
	copy_traits(rebased, profile);
	conv_begin_phase(pairing->progress, "moving counts", NULL, profile->functions.count);
	conv_vector_for_each(function, &profile->functions) {
		CONV_TRY(carry_function(&carrier, *function));
		conv_advance(pairing->progress, 1);
	}
	CONV_TRY(conv_load_finish(rebased));
	if (conv_samples_of_estimate(profile, 1) > 0)
		conv_mark_as_estimate(rebased);
	CONV_TRY(carry_symbols(&carrier));
	return report_functions(&carrier);
}

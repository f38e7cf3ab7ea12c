#include "count/counter.h"

/* Addresses that count in the same tally, or in none. */
struct window {
	uint64_t start;
	uint64_t size;
	uint64_t displacement;
	struct conv_tally *tally;
};

struct place {
	struct conv_tally *tally; /* NULL if unmapped */
	uint32_t file_offset;
};

/* The walk over one branch stack. Most stay in one module or go between two. */
struct walk {
	struct conv_counter *counter;
	const struct conv_view *view;
	const struct conv_sample *sample;
	struct window windows[2];
	size_t current; /* of the two */
	struct conv_tally *last_touched;
	bool out_of_memory;
};

struct conv_module_identity conv_identify_module(const struct conv_modules *modules,
						 const struct conv_module *module)
{
	struct conv_listed_build build = conv_module_build(modules, module);
	return (struct conv_module_identity){
		.path = module->path,
		.build_id = build.build_id,
		.others_have_ids = modules->has_build_ids,
		.has_mixed_builds = build.is_mixed,
		.code = conv_module_code(module),
	};
}

void conv_counter_deinit(struct conv_counter *counter)
{
	conv_vector_for_each(tally, &counter->tallies) {
		conv_counts_deinit(&(*tally)->counts);
		conv_unwinder_deinit(&(*tally)->unwinder);
		conv_process_set_deinit(&(*tally)->processes_by_address);
		conv_process_set_deinit(&(*tally)->processes_by_branches);
	}
	conv_vector_deinit(&counter->tallies);
	conv_table_deinit(&counter->tally_by_key);
	conv_overlaps_deinit(&counter->overlaps);
	conv_vector_deinit(&counter->scratch);
	conv_arena_deinit(&counter->arena);
}

/* NULL if out of memory. */
static inline struct conv_tally *tally_of(struct conv_counter *counter,
					  const struct conv_module *module, uint32_t trigger)
{
	struct conv_tally *latest = counter->batch_tally;
	if (latest && latest->module == module && latest->trigger == trigger)
		return latest;
	uint64_t key = (uint64_t)trigger << 32 | module->index;
	uint64_t position = conv_table_get(&counter->tally_by_key, key);
	if (position > 0)
		return counter->tallies.items[position - 1];

	struct conv_tally *tally = conv_arena_allocate(&counter->arena, sizeof(*tally));
	if (!tally || !conv_vector_push(&counter->tallies, tally) ||
	    !conv_table_set(&counter->tally_by_key, key, counter->tallies.count))
		return NULL;
	tally->module = module;
	tally->trigger = trigger;
	tally->number = (uint32_t)(counter->tallies.count - 1);
	tally->counts.offset_kind = module->offset_kind;
	return tally;
}

static struct conv_error *flush_contexts(struct conv_tally *tally)
{
	return tally->unwinder.disassembler ? conv_unwinder_flush(&tally->unwinder) : NULL;
}

/* This and the next give false if out of memory. */
static bool flush_batch(struct conv_counter *counter)
{
	size_t count = counter->batch_count;
	counter->batch_count = 0;
	return count == 0 ||
	       conv_triples_add(&counter->batch_tally->counts.triples, counter->batch, count);
}

/* For a whole branch stack, as a rule. */
static inline bool make_room(struct conv_counter *counter, struct conv_tally *tally)
{
	bool has_room =
		counter->batch_tally == tally && counter->batch_count < CONV_TRIPLE_BATCH - 64;
	if (!has_room && !flush_batch(counter))
		return false;
	counter->batch_tally = tally;
	return true;
}

static inline __attribute__((always_inline)) bool
add_triple(struct conv_counter *counter, struct conv_tally *tally, struct conv_triple triple)
{
	if (conv_triples_add_quickly(&tally->counts.triples, &triple))
		return true;
	if (!make_room(counter, tally))
		return false;
	counter->batch[counter->batch_count++] = triple;
	return true;
}

struct conv_error *conv_counter_merge(struct conv_counter *counter, struct conv_counter *other)
{
	CONV_AUTO_FREE uint32_t *numbers = calloc(other->tallies.count + 1, sizeof(*numbers));
	if (!numbers || !flush_batch(other))
		return conv_error_no_memory();
	conv_vector_for_each(each, &other->tallies) {
		struct conv_tally *more = *each;
		struct conv_tally *sum = tally_of(counter, more->module, more->trigger);
		if (!sum ||
		    !conv_process_set_merge(&sum->processes_by_address,
					    &more->processes_by_address) ||
		    !conv_process_set_merge(&sum->processes_by_branches,
					    &more->processes_by_branches))
			return conv_error_no_memory();
		numbers[more->number] = sum->number;
		conv_sample_counts_add(&sum->samples, more->samples);
		conv_sample_counts_add(&sum->samples_only_moved, more->samples_only_moved);
		conv_accumulate(&sum->sightings, more->sightings);
		CONV_TRY(flush_contexts(more));
		CONV_TRY(conv_counts_merge(&sum->counts, &more->counts));
		conv_counts_deinit(&more->counts);
	}
	bool has_room = conv_overlaps_merge(&counter->overlaps, &other->overlaps, numbers);
	return has_room ? NULL : conv_error_no_memory();
}

struct conv_error *conv_counter_finish(struct conv_counter *counter)
{
	if (!flush_batch(counter))
		return conv_error_no_memory();
	conv_vector_for_each(tally, &counter->tallies) {
		struct conv_counts *counts = &(*tally)->counts;
		CONV_TRY(conv_counts_derive(counts, &counts->triples.all, counter->thread_count));
		CONV_TRY(flush_contexts(*tally));
	}
	return NULL;
}

/* Anonymous memory has no offsets, and code over 4 GiB into a file has none that we can hold. */
static uint32_t offset_in(const struct conv_region *region, uint64_t runtime_addr)
{
	if (conv_region_counted(region)->is_anonymous)
		return CONV_OFFSET_EXTERNAL;
	return (uint32_t)CONV_MIN(runtime_addr - region->displacement, CONV_OFFSET_EXTERNAL);
}

static bool replaces_file(const struct conv_region *region)
{
	return region->moved && region->moved->unmoved && region->moved->unmoved != region->module;
}

/* A forked child inherits the time of a mapping, so its steady work does not pass for a start. */
static uint64_t time_in(const struct conv_region *region, const struct conv_sample *sample)
{
	if (sample->time_ns == 0)
		return CONV_TIME_UNKNOWN;
	return sample->time_ns / 1000 - CONV_MIN(region->mapped_at, sample->time_ns) / 1000;
}

struct conv_error *conv_counter_add_address(struct conv_counter *counter,
					    const struct conv_view *view,
					    const struct conv_sample *sample, uint64_t period,
					    bool *is_mapped)
{
	struct conv_region region = conv_view_find(view, sample->runtime_addr);
	*is_mapped = region.module != NULL;
	if (!*is_mapped)
		return NULL;
	struct conv_tally *tally = tally_of(counter, conv_region_counted(&region), sample->trigger);
	if (!tally || !conv_process_set_add(&tally->processes_by_address, view->process))
		return conv_error_no_memory();
	conv_accumulate(&tally->samples.by_address, sample->repeat);
	if (replaces_file(&region))
		conv_accumulate(&tally->samples_only_moved.by_address, sample->repeat);

	uint32_t file_offset = offset_in(&region, sample->runtime_addr);
	if (file_offset == CONV_OFFSET_EXTERNAL)
		return NULL;
	uint64_t weight = conv_saturating_multiply(sample->repeat, CONV_MAX(period, 1));
	const uint32_t none = CONV_OFFSET_EXTERNAL;
	struct conv_triple hit = {
		none, none, file_offset, none, weight, time_in(&region, sample)
	};
	return add_triple(counter, tally, hit) ? NULL : conv_error_no_memory();
}

static struct conv_tally *touch(struct walk *walk, const struct conv_region *region)
{
	struct conv_tally *tally =
		tally_of(walk->counter, conv_region_counted(region), walk->sample->trigger);
	if (!tally || !conv_process_set_add(&tally->processes_by_branches, walk->view->process)) {
		walk->out_of_memory = true;
		return NULL;
	}
	if (tally->sample_number != walk->counter->sample_number) {
		tally->sample_number = walk->counter->sample_number;
		tally->touched_before = walk->last_touched;
		walk->last_touched = tally;
		tally->range_end = CONV_OFFSET_EXTERNAL;
		tally->touched_file = false;
		tally->entries = 0;
		tally->weight = walk->sample->repeat;
		tally->time_us = time_in(region, walk->sample);
		conv_accumulate(&tally->samples.by_branches, walk->sample->repeat);
	}
	tally->touched_file |= !replaces_file(region);
	return tally;
}

static inline bool window_holds(const struct window *window, uint64_t runtime_addr)
{
	return runtime_addr - window->start < window->size;
}

static struct window open_window(struct walk *walk, uint64_t runtime_addr)
{
	struct conv_region region = conv_view_find(walk->view, runtime_addr);
	struct window window = { region.start, region.end - region.start, region.displacement,
				 NULL };
	if (!region.module)
		return window;
	struct conv_tally *tally = touch(walk, &region);
	if (offset_in(&region, region.end - 1) != CONV_OFFSET_EXTERNAL) {
		window.tally = tally;
	} else if (!conv_region_counted(&region)->is_anonymous) {
		/* Only part of so long a mapping has offsets, so each address is decided alone. */
		window.size = 0;
		if (offset_in(&region, runtime_addr) != CONV_OFFSET_EXTERNAL)
			window.tally = tally;
	}
	return window;
}

static inline struct place locate(struct walk *walk, uint64_t runtime_addr)
{
	struct window *window = &walk->windows[walk->current];
	if (!window_holds(window, runtime_addr)) {
		walk->current ^= 1;
		window = &walk->windows[walk->current];
		if (!window_holds(window, runtime_addr))
			*window = open_window(walk, runtime_addr);
	}
	return (struct place){ window->tally, (uint32_t)(runtime_addr - window->displacement) };
}

__attribute__((noinline)) static void
note_misprediction(struct walk *walk, struct conv_tally *tally, uint32_t source, uint32_t target)
{
	walk->out_of_memory |= !conv_table_add(&tally->counts.mispredictions,
					       conv_offset_pair(source, target), tally->weight);
}

static inline __attribute__((always_inline)) void count_in(struct walk *walk,
							   struct conv_tally *tally,
							   const struct conv_branch *branch,
							   uint32_t source, uint32_t target)
{
	const uint32_t none = CONV_OFFSET_EXTERNAL;
	uint32_t next = target == none ? none : tally->range_end;
	tally->range_end = source;
	struct conv_triple triple = { source, target, next, none, tally->weight, tally->time_us };
	walk->out_of_memory |= !add_triple(walk->counter, tally, triple);
	if (branch->flags & CONV_BRANCH_MISPREDICTED)
		note_misprediction(walk, tally, source, target);
}

/* Counts a branch in the modules at its ends, with the run from its target to the next newer one.
 */
static void count_branch(struct walk *walk, const struct conv_branch *branch)
{
	if (!conv_branch_was_taken(branch))
		return;
	struct place to = locate(walk, branch->to);
	struct place from = locate(walk, branch->from);
	bool stays = from.tally == to.tally;
	if (from.tally && !stays)
		count_in(walk, from.tally, branch, from.file_offset, CONV_OFFSET_EXTERNAL);
	if (to.tally)
		count_in(walk, to.tally, branch, stays ? from.file_offset : CONV_OFFSET_EXTERNAL,
			 to.file_offset);
}

/* A retpoline calls ahead, overwrites the return address with the target, and returns. */
static bool is_retpoline(const struct conv_branch *entry)
{
	const struct conv_branch *call = entry - 1;
	const struct conv_branch *exit = entry - 2;
	return call->from == entry->to && call->to - call->from <= CONV_RETPOLINE_CALL_MAX &&
	       exit->from - call->to == CONV_RETPOLINE_STORE_SIZE;
}

static bool is_depth_tracking_call(const struct walk *walk, const struct conv_branch *call)
{
	const struct conv_branch *entry = call + 1;
	return call->to - call->from == CONV_DEPTH_CALL_DISTANCE &&
	       call[-1].from - call->to == CONV_RETPOLINE_STORE_SIZE &&
	       entry < walk->sample->branches + walk->sample->branch_count &&
	       call->from - entry->to > CONV_RELAY_RUN_MAX &&
	       call->from - entry->to <= CONV_DEPTH_SHIFT_MAX;
}

/* False if the branches do not lead back to the module that they left. */
static inline bool add_relay(struct walk *walk, const struct conv_branch *entry,
			     const struct conv_branch *exit, uint32_t hop)
{
	if (!conv_branch_was_taken(entry) || !conv_branch_was_taken(exit))
		return false;
	struct place from = locate(walk, entry->from);
	struct place to = locate(walk, exit->to);
	if (!from.tally || from.tally != to.tally)
		return false;
	uint64_t relay = conv_offset_pair(from.file_offset + hop, to.file_offset);
	walk->out_of_memory |=
		!conv_table_add(&from.tally->counts.relays, relay, from.tally->weight);
	return true;
}

static void count_retpoline(struct walk *walk, const struct conv_branch *entry)
{
	const struct conv_branch *exit = entry - 2;
	uint32_t hop = add_relay(walk, entry, exit, 0);
	for (size_t i = 0; i < CONV_RELAY_HOPS_MAX && exit > walk->sample->branches &&
			   exit[-1].from - exit->to <= CONV_RETURN_THUNK_RUN_MAX;
	     i++)
		hop += add_relay(walk, entry, --exit, hop);
}

static inline bool is_followed_at_once(const struct conv_branch *branch)
{
	return branch[-1].from - branch->to <= CONV_RELAY_RUN_MAX;
}

/* One thunk serves many calls, so only the stack says which of them went where. */
static void count_relay(struct walk *walk, const struct conv_branch *entry)
{
	if (entry == walk->sample->branches || !is_followed_at_once(entry))
		return;
	if (entry - walk->sample->branches >= 2 && is_retpoline(entry))
		count_retpoline(walk, entry);
	else if (is_depth_tracking_call(walk, entry))
		count_retpoline(walk, entry + 1);
	else
		add_relay(walk, entry, entry - 1, 0);
}

static inline bool is_taken_within(const struct window *window, const struct conv_branch *branch)
{
	return window_holds(window, branch->to) && window_holds(window, branch->from) &&
	       conv_branch_was_taken(branch);
}

/* Short runs follow no pattern that a processor could predict, so no test is of that alone. */
static inline bool may_be_retpoline(const struct conv_branch *branch)
{
	uint64_t run = branch[-1].from - branch->to;
	uint64_t leads_further = (branch[-1].to - branch[-1].from) / CONV_RETPOLINE_CALL_MAX / 2;
	uint64_t distance = branch->to - branch->from;
	return (run | leads_further) == 0 ||
	       ((run ^ CONV_RETPOLINE_STORE_SIZE) | (distance ^ CONV_DEPTH_CALL_DISTANCE)) == 0;
}

/*
 * Does the work of count_branch and count_relay for as long as branches stay in the current window,
 * as most do, and returns the first that it left. The copies let the loop run in registers.
 */
__attribute__((noinline)) static const struct conv_branch *
count_within_window(struct walk *walk, const struct conv_branch *branch,
		    const struct conv_branch *end)
{
	struct conv_counter *counter = walk->counter;
	const struct window window = walk->windows[walk->current];
	struct conv_tally *tally = window.tally;
	if (!tally || !is_taken_within(&window, branch - 1))
		return branch;
	walk->out_of_memory |= !make_room(counter, tally);
	const struct conv_triples triples = tally->counts.triples;
	struct conv_triple *waiting = &counter->batch[counter->batch_count];
	end = branch + CONV_MIN((size_t)(end - branch), CONV_TRIPLE_BATCH - counter->batch_count);
	const uint64_t weight = tally->weight;
	const uint64_t time_us = tally->time_us;
	uint32_t next = tally->range_end;
	const uint64_t rare_flags =
		CONV_BRANCH_MISPREDICTED | CONV_BRANCH_NOT_TAKEN | CONV_BRANCH_WRONG_PATH;
	for (; branch < end && window_holds(&window, branch->to) &&
	       window_holds(&window, branch->from) && !may_be_retpoline(branch);
	     branch++) {
		uint32_t source = (uint32_t)(branch->from - window.displacement);
		uint32_t target = (uint32_t)(branch->to - window.displacement);
		if (__builtin_expect((branch->flags & rare_flags) != 0, 0)) {
			if (!conv_branch_was_taken(branch))
				break;
			if (branch->flags & CONV_BRANCH_MISPREDICTED)
				note_misprediction(walk, tally, source, target);
		}
		uint32_t relayed_to = (uint32_t)(branch[-1].to - window.displacement) |
				      (is_followed_at_once(branch) - 1U);
		struct conv_triple triple = { source, target, next, relayed_to, weight, time_us };
		if (!conv_triples_add_quickly(&triples, &triple))
			*waiting++ = triple;
		next = source;
	}
	counter->batch_count = (size_t)(waiting - counter->batch);
	tally->range_end = next;
	return branch;
}

static bool count_touches(const struct walk *walk)
{
	struct conv_overlaps *overlaps = &walk->counter->overlaps;
	bool is_shared = walk->last_touched && walk->last_touched->touched_before;
	for (struct conv_tally *tally = walk->last_touched; tally; tally = tally->touched_before) {
		if (!tally->touched_file)
			conv_accumulate(&tally->samples_only_moved.by_branches,
					walk->sample->repeat);
		if (is_shared && !conv_vector_push(&overlaps->pending, tally->number))
			return false;
	}
	return !is_shared || conv_overlaps_add_pending(overlaps, walk->sample->repeat);
}

static struct conv_error *resolve(const struct conv_counter *counter, struct conv_tally *tally)
{
	tally->is_resolved = true;
	tally->binary.is_wanted = true;
	if (!counter->resolver)
		return NULL;
	struct conv_module_identity module = conv_identify_module(counter->modules, tally->module);
	return conv_resolve(counter->resolver, &module, tally->module->offset_kind, &tally->binary);
}

/* A period is shared among the ranges of a stack, whose number leaves out the branches of a PLT. */
static bool is_own_code(struct walk *walk, struct place place)
{
	struct conv_tally *tally = place.tally;
	if (!tally)
		return false;
	if (!tally->is_resolved) {
		struct conv_error *error = resolve(walk->counter, tally);
		walk->out_of_memory |= error != NULL;
		conv_error_destroy(error);
	}
	const struct conv_image *image = tally->binary.image;
	if (!image)
		return true;
	uint32_t offset = conv_shift_offset(tally->binary.shift, place.file_offset);
	uint64_t link_addr;
	if (!conv_image_place(image, tally->counts.offset_kind, offset, &link_addr))
		return false;
	const struct conv_code_section *section = conv_image_section_at(image, link_addr);
	return section && !section->holds_stubs;
}

/* A stack of n entries stands for `period` branches and has n - 1 ranges, as in Intel's HWPGO. */
static void add_entry(struct conv_tally *tally, uint64_t repeat, uint64_t period)
{
	tally->entries++;
	if (tally->entries > 1)
		tally->weight = conv_saturating_multiply(
			repeat, CONV_MAX(period / (tally->entries - 1), 1));
}

static void weigh_by_period(struct walk *walk, uint64_t period)
{
	const struct conv_sample *sample = walk->sample;
	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct conv_branch *branch = &sample->branches[i];
		if (!conv_branch_was_taken(branch))
			continue;
		struct place to = locate(walk, branch->to);
		struct place from = locate(walk, branch->from);
		bool arrives = is_own_code(walk, to);
		if (arrives)
			add_entry(to.tally, sample->repeat, period);
		if (!(arrives && from.tally == to.tally) && is_own_code(walk, from))
			add_entry(from.tally, sample->repeat, period);
	}
}

static struct conv_error *prepare_unwinder(const struct conv_counter *counter,
					   struct conv_tally *tally)
{
	if (!tally->is_resolved)
		CONV_TRY(resolve(counter, tally));
	tally->binary.is_wanted &= conv_module_has_file(tally->module);
	tally->unwinder.results = &tally->counts.contexts;
	tally->unwinder.shift = tally->binary.shift;
	if (!tally->binary.is_wanted || !tally->binary.image || tally->binary.is_guess)
		return NULL;
	return conv_resolver_disassemble(counter->resolver, tally->binary.image,
					 tally->module->offset_kind, &tally->unwinder.disassembler);
}

static struct conv_error *add_call_stack(const struct walk *walk, struct conv_tally *tally)
{
	if (!tally->unwinder.results)
		CONV_TRY(prepare_unwinder(walk->counter, tally));
	if (!tally->binary.is_wanted)
		return NULL;
	struct conv_stack_sample sample;
	if (!conv_project_sample(walk->sample, walk->view, tally->module, &walk->counter->scratch,
				 &sample))
		return conv_error_no_memory();
	sample.weight = tally->weight;
	if (sample.branch_count == 0)
		return NULL;
	if (tally->unwinder.disassembler)
		return conv_unwind(&tally->unwinder, &sample);
	return conv_stacks_add(&tally->counts.stacks, &sample) ? NULL : conv_error_no_memory();
}

/* Each module sees only the branches that touch it, so the others never part two neighbours. */
struct conv_error *conv_counter_add_branches(struct conv_counter *counter,
					     const struct conv_view *view,
					     const struct conv_sample *sample, uint64_t period,
					     bool *is_mapped)
{
	counter->sample_number++;
	struct walk walk = { .counter = counter, .view = view, .sample = sample };
	if (period > 0)
		weigh_by_period(&walk, period);

	const struct conv_branch *end = sample->branches + sample->branch_count;
	for (const struct conv_branch *branch = sample->branches; branch < end;) {
		count_branch(&walk, branch);
		count_relay(&walk, branch);
		branch = count_within_window(&walk, branch + 1, end);
	}
	counter->last_touched = walk.last_touched;
	*is_mapped = walk.last_touched != NULL;
	if (walk.out_of_memory || !count_touches(&walk))
		return conv_error_no_memory();
	if (!counter->uses_call_stacks || !conv_sample_has_call_stack(sample))
		return NULL;
	for (struct conv_tally *tally = walk.last_touched; tally; tally = tally->touched_before)
		CONV_TRY(add_call_stack(&walk, tally));
	return NULL;
}

void conv_counter_note_sighting(struct conv_counter *counter, const struct conv_sample *sample)
{
	for (struct conv_tally *tally = counter->last_touched; tally; tally = tally->touched_before)
		conv_accumulate(&tally->sightings, sample->repeat);
}

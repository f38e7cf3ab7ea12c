/* The first failure is kept in the unwinder, and checked once for each sample. */
#include "count/unwind.h"

/* Once recursion is being folded, chains are passed on while they are still in the cache. */
enum {
	FOLDED_BATCH = 2048
};

enum verdict {
	UNASKED,
	STRAIGHT,
	BROKEN,
};

/* Facts as the value of a table, which may not be zero. */
union known_facts {
	uint64_t value;
	struct {
		struct conv_insn_facts facts;
		bool is_known;
	};
};

_Static_assert(sizeof(union known_facts) == sizeof(uint64_t), "the facts fit in a value");

/* One end of a branch. */
struct end {
	uint32_t offset; /* CONV_OFFSET_EXTERNAL unless an instruction starts there */
	struct conv_insn_facts facts;
};

void conv_unwinder_deinit(struct conv_unwinder *unwinder)
{
	conv_contexts_deinit(&unwinder->recent);
	conv_table_deinit(&unwinder->facts);
	conv_table_deinit(&unwinder->verdicts);
	conv_vector_deinit(&unwinder->callers);
	conv_vector_deinit(&unwinder->spliced);
}

static void note_error(struct conv_unwinder *unwinder, struct conv_error *error)
{
	unwinder->error = conv_first_error(unwinder->error, error);
}

static void check_memory(struct conv_unwinder *unwinder, bool had_enough)
{
	if (!had_enough)
		note_error(unwinder, conv_error_no_memory());
}

static uint64_t ask_for_facts(struct conv_unwinder *unwinder, uint32_t offset)
{
	union known_facts known = { 0 };
	if (offset != CONV_OFFSET_EXTERNAL)
		note_error(unwinder,
			   conv_disassembler_describe(unwinder->disassembler,
						      conv_shift_offset(unwinder->shift, offset),
						      &known.facts));
	known.is_known = true;
	check_memory(unwinder, conv_table_set(&unwinder->facts, offset, known.value));
	return known.value;
}

static inline struct end end_at(struct conv_unwinder *unwinder, uint32_t offset)
{
	union known_facts known = { conv_table_get(&unwinder->facts, offset) };
	if (known.value == 0)
		known.value = ask_for_facts(unwinder, offset);
	return (struct end){ known.facts.is_insn ? offset : CONV_OFFSET_EXTERNAL, known.facts };
}

static bool is_straight(struct conv_unwinder *unwinder, uint32_t first, uint32_t last)
{
	if (first > last || last == CONV_OFFSET_EXTERNAL)
		return false;
	uint64_t pair = conv_offset_pair(first, last);
	uint64_t verdict = conv_table_get(&unwinder->verdicts, pair);
	if (verdict != UNASKED)
		return verdict == STRAIGHT;

	bool answer = false;
	note_error(unwinder,
		   conv_disassembler_is_straight(
			   unwinder->disassembler, conv_shift_offset(unwinder->shift, first),
			   conv_shift_offset(unwinder->shift, last), &answer));
	check_memory(unwinder,
		     conv_table_set(&unwinder->verdicts, pair, answer ? STRAIGHT : BROKEN));
	return answer;
}

static uint32_t current_context(const struct conv_unwinder *unwinder)
{
	return unwinder->callers.count ? conv_vector_last(&unwinder->callers)->context
				       : CONV_NO_CALLER;
}

/* The compiler sees no calls through other modules, so a context starts anew below one. */
static void push_caller(struct conv_unwinder *unwinder, struct end return_address)
{
	struct conv_caller caller = { CONV_OFFSET_EXTERNAL, CONV_NO_CALLER };
	uint32_t outer = current_context(unwinder);
	if (return_address.facts.call_length > 0)
		caller.call_offset = return_address.offset - return_address.facts.call_length;
	if (caller.call_offset != CONV_OFFSET_EXTERNAL &&
	    conv_context_depth(&unwinder->recent, outer) < CONV_CALL_DEPTH_MAX)
		check_memory(unwinder, conv_contexts_enter(&unwinder->recent, outer,
							   caller.call_offset, &caller.context));
	check_memory(unwinder, conv_vector_push(&unwinder->callers, caller));
}

/* A return address that follows no call shows that the frame pointers were lost there. */
static size_t count_sound_frames(struct conv_unwinder *unwinder,
				 const struct conv_stack_sample *sample)
{
	size_t count = 1;
	for (; count < sample->frame_count; count++) {
		struct conv_insn_facts facts = end_at(unwinder, sample->offsets[count]).facts;
		if (facts.is_insn && facts.call_length == 0)
			break;
	}
	return count;
}

/* Adjacent frames outside the module are one, and the outermost such is none. */
static void take_call_stack(struct conv_unwinder *unwinder, const struct conv_stack_sample *sample)
{
	unwinder->callers.count = 0;
	for (size_t i = count_sound_frames(unwinder, sample) - 1; i > 0; i--) {
		struct end frame = end_at(unwinder, sample->offsets[i]);
		if (frame.facts.is_insn || (unwinder->callers.count > 0 &&
					    end_at(unwinder, sample->offsets[i - 1]).facts.is_insn))
			push_caller(unwinder, frame);
	}
}

static void undo_branch(struct conv_unwinder *unwinder, struct end source, struct end target)
{
	bool comes_from_outside = !source.facts.is_insn;
	if (source.facts.is_return || (comes_from_outside && target.facts.call_length > 0)) {
		push_caller(unwinder, target);
		return;
	}
	/* The stack lacks the caller if its callee had no frame yet. */
	if ((source.facts.is_call || comes_from_outside) && unwinder->callers.count > 0 &&
	    conv_vector_last(&unwinder->callers)->call_offset == source.offset)
		unwinder->callers.count--;
}

static void add_count(struct conv_unwinder *unwinder, struct conv_context_key key, uint64_t weight)
{
	check_memory(unwinder, conv_contexts_add(&unwinder->recent, key, weight));
}

/* Counts the range between two branches. False if the code cannot have run that way. */
static bool undo_range(struct conv_unwinder *unwinder, uint32_t first, uint32_t last,
		       uint64_t weight)
{
	if (first == CONV_OFFSET_EXTERNAL && last == CONV_OFFSET_EXTERNAL)
		return true;
	if (!is_straight(unwinder, first, last))
		return false;
	struct conv_context_key key = { current_context(unwinder), CONV_RANGE,
					conv_offset_pair(first, last) };
	add_count(unwinder, key, weight);
	return true;
}

static void undo_branches(struct conv_unwinder *unwinder, const struct conv_stack_sample *sample)
{
	const uint32_t *ends = sample->offsets + sample->frame_count;
	bool is_newest = true;
	bool is_lost = false; /* past a gap in the history, the rest counts without callers */
	uint32_t newer_source = CONV_OFFSET_EXTERNAL;
	for (size_t i = 0; i < sample->branch_count; i++) {
		struct end source = end_at(unwinder, ends[2 * i]);
		struct end target = end_at(unwinder, ends[2 * i + 1]);
		if (!source.facts.is_insn && !target.facts.is_insn)
			continue;
		if (!is_newest &&
		    !undo_range(unwinder, target.offset, newer_source, sample->weight))
			is_lost = true;
		if (is_lost)
			unwinder->callers.count = 0;
		else
			undo_branch(unwinder, source, target);

		struct conv_context_key key = { source.facts.is_insn ? current_context(unwinder)
								     : CONV_NO_CALLER,
						CONV_BRANCH,
						conv_offset_pair(source.offset, target.offset) };
		if (target.facts.is_insn)
			add_count(unwinder, key, sample->weight);
		newer_source = source.offset;
		is_newest = false;
	}
}

/* Makes one branch of each way through thunks. False if the sample was taken inside one. */
static bool splice_thunks(struct conv_unwinder *unwinder, struct conv_stack_sample *sample)
{
	const uint32_t *ends = sample->offsets + sample->frame_count;
	unwinder->spliced.count = 0;
	if (!conv_vector_reserve(&unwinder->spliced, conv_stack_offset_count(sample))) {
		check_memory(unwinder, false);
		return false;
	}
	uint32_t *end = unwinder->spliced.items + conv_stack_offset_count(sample);
	uint32_t *next = end;
	for (size_t i = sample->branch_count; i-- > 0;) {
		uint32_t source = ends[2 * i];
		for (size_t inner; (inner = end_at(unwinder, ends[2 * i + 1]).facts.thunk_branches);
		     i -= inner) {
			if (inner > i)
				return false;
		}
		*--next = ends[2 * i + 1];
		*--next = source;
	}
	sample->branch_count = (uint32_t)(end - next) / 2;
	next -= sample->frame_count;
	sample->offsets = memcpy(next, sample->offsets, sample->frame_count * sizeof(*next));
	return true;
}

struct conv_error *conv_unwind(struct conv_unwinder *unwinder,
			       const struct conv_stack_sample *sample)
{
	struct conv_stack_sample direct = *sample;
	if (end_at(unwinder, sample->offsets[0]).facts.lacks_frame ||
	    !splice_thunks(unwinder, &direct)) {
		conv_accumulate(&unwinder->recent.samples_unreliable, sample->samples);
	} else {
		conv_accumulate(&unwinder->recent.samples_unwound, sample->samples);
		take_call_stack(unwinder, &direct);
		undo_branches(unwinder, &direct);
	}
	struct conv_error *error = unwinder->error;
	unwinder->error = NULL;
	size_t limit = unwinder->results->is_folded ? FOLDED_BATCH : CONV_RECURSIVE_CONTEXTS_MAX;
	if (error || unwinder->recent.recursive_count <= limit)
		return error;
	return conv_unwinder_flush(unwinder);
}

struct conv_error *conv_unwinder_flush(struct conv_unwinder *unwinder)
{
	unwinder->recent.code_id = conv_image_code_id(unwinder->disassembler->code->image);
	bool has_room = conv_contexts_merge(unwinder->results, &unwinder->recent, 1);
	conv_contexts_deinit(&unwinder->recent);
	return has_room ? NULL : conv_error_no_memory();
}

#include "profile/build/lines.h"

#include "base/buffer.h"
#include "profile/build/keys.h"

#include <inttypes.h>

/* The profile node of one frame, with the name that led to it. */
struct level {
	const char *function;
	struct conv_profile_node *node;
};

struct counter {
	struct conv_code_map *code;
	struct conv_debuginfo *debuginfo;
	struct conv_profile *profile;
	enum conv_evidence evidence;
	struct conv_gcc_copies *gcc; /* NULL if the profile is for clang */
	bool keeps_whole_discriminators;
	struct conv_buffer name;

	/* The inline stack of the latest address. Its neighbours share most of it. */
	struct conv_frames frames;
	CONV_VECTOR(struct level) levels;
	/* The stack, and this line, hold for all addresses in [start, end). */
	struct conv_profile_line *line;
	uint64_t start;
	uint64_t end;
};

static void counter_deinit(struct counter *counter)
{
	conv_buffer_deinit(&counter->name);
	conv_vector_deinit(&counter->frames);
	conv_vector_deinit(&counter->levels);
}

/* Lives until the next call. NULL if out of memory. */
static const char *canonical_name(struct counter *counter, const char *name)
{
	if (counter->gcc)
		return name;
	counter->name.bytes.count = 0;
	conv_buffer_append(&counter->name, name, conv_canonical_length(name));
	const char *text = conv_buffer_text(&counter->name);
	return counter->name.failed ? NULL : text;
}

static struct conv_location location_of(const struct counter *counter,
					const struct conv_frame *frame)
{
	return conv_frame_location(frame, counter->keeps_whole_discriminators);
}

static bool level_is_current(const struct counter *counter, size_t depth)
{
	const struct level *level = &counter->levels.items[depth];
	if (level->function != counter->frames.items[depth].function)
		return false;
	if (depth == 0)
		return true;
	struct conv_location call_site = location_of(counter, &counter->frames.items[depth - 1]);
	return call_site.line_offset == level->node->call_site.line_offset &&
	       call_site.discriminator == level->node->call_site.discriminator;
}

/* False if out of memory. */
static bool add_level(struct counter *counter)
{
	size_t depth = counter->levels.count;
	const struct conv_frame *frame = &counter->frames.items[depth];
	const char *name = canonical_name(counter, frame->function);
	if (!name)
		return false;
	struct level level = { .function = frame->function };
	if (depth == 0)
		level.node = conv_profile_function(counter->profile, name);
	else
		level.node = conv_profile_inlinee(counter->profile,
						  conv_vector_last(&counter->levels)->node,
						  location_of(counter, frame - 1), name);
	return level.node && conv_vector_push(&counter->levels, level);
}

static struct conv_error *find_line(struct counter *counter, uint64_t link_addr)
{
	counter->line = NULL;
	counter->start = link_addr;
	struct conv_frames *frames = &counter->frames;
	CONV_TRY(conv_debuginfo_frames_until(counter->debuginfo, link_addr, frames, &counter->end));
	if (counter->gcc)
		CONV_TRY(conv_gcc_adapt_frames(counter->gcc, link_addr, frames));
	if (frames->count == 0)
		return NULL;
	if (frames->count > CONV_INLINE_DEPTH_MAX)
		return conv_error_create(CONV_LIMIT,
					 "%s: the code at %#" PRIx64 " is inlined %zu levels deep, "
					 "and the limit is %d; build %s with less inlining",
					 conv_image_path(counter->code->image), link_addr,
					 frames->count, CONV_INLINE_DEPTH_MAX,
					 frames->items[0].function);

	size_t shared = 0;
	while (shared < CONV_MIN(frames->count, counter->levels.count) &&
	       level_is_current(counter, shared))
		shared++;
	counter->levels.count = shared;
	while (counter->levels.count < frames->count) {
		if (!add_level(counter))
			return conv_error_no_memory();
	}
	counter->line = conv_profile_line(conv_vector_last(&counter->levels)->node,
					  location_of(counter, conv_vector_last(frames)));
	return counter->line ? NULL : conv_error_no_memory();
}

/* Makes the stack that of an address, and gives its innermost line, or NULL if it has none. */
static struct conv_error *move_to(struct counter *counter, uint64_t link_addr,
				  struct conv_profile_line **ret)
{
	if (link_addr < counter->start || link_addr >= counter->end)
		CONV_TRY(find_line(counter, link_addr));
	*ret = counter->line;
	return NULL;
}

static struct conv_error *count_insn(struct counter *counter, const struct conv_code_insn *insn,
				     uint64_t count)
{
	struct conv_profile_line *line;
	CONV_TRY(move_to(counter, insn->link_addr, &line));
	if (!line)
		return NULL;

	/* Totals are weighted by bytes; the compiler's thresholds are tuned for that. */
	uint64_t weight = conv_saturating_multiply(count, insn->decoded.length);
	conv_vector_for_each(level, &counter->levels)
		conv_accumulate(&level->node->total, weight);

	/* Events add up over a line's instructions, whereas executions of the line do not. */
	if (counter->evidence == CONV_FROM_LEADING_IP) {
		conv_accumulate(&line->count, count);
		return NULL;
	}
	if (!counter->keeps_whole_discriminators) {
		uint32_t discriminator = conv_vector_last(&counter->frames)->discriminator;
		count = conv_saturating_multiply(count, conv_duplication_factor(discriminator));
	}
	line->count = CONV_MAX(line->count, count);
	return NULL;
}

static struct conv_error *count_run(struct counter *counter, const struct conv_run *run)
{
	for (uint64_t link_addr = run->start; link_addr < run->end;) {
		const struct conv_code_insn *insn;
		CONV_TRY(conv_code_map_next(counter->code, link_addr, run->end, &insn));
		if (!insn)
			break;
		CONV_TRY(count_insn(counter, insn, run->count));
		link_addr = insn->link_addr + 1;
	}
	return NULL;
}

static struct conv_error *count_call(struct counter *counter, const struct conv_call *call)
{
	struct conv_profile_line *line = NULL;
	if (!call->branch.external)
		CONV_TRY(move_to(counter, call->branch.source, &line));

	const char *name = canonical_name(counter, call->callee->name);
	struct conv_profile_node *callee =
		name ? conv_profile_function(counter->profile, name) : NULL;
	if (!callee)
		return conv_error_no_memory();
	conv_accumulate(&callee->head_count, call->branch.count);
	if (!line)
		return NULL;
	return conv_profile_add_call_target(counter->profile, line, name, call->branch.count);
}

static struct conv_error *count_all(struct counter *counter, const struct conv_runs *runs,
				    const struct conv_calls *calls,
				    const struct conv_progress *progress)
{
	conv_begin_phase(progress, "counting lines", conv_image_path(counter->code->image),
			 runs->count);
	conv_vector_for_each(run, runs) {
		CONV_TRY(count_run(counter, run));
		conv_advance(progress, 1);
		CONV_TRY(conv_check_cancelled(progress));
	}
	conv_vector_for_each(call, calls)
		CONV_TRY(count_call(counter, call));
	conv_note_size(progress, counter->profile->functions.count, "functions");
	return NULL;
}

struct conv_error *conv_count_lines(struct conv_code_map *code, struct conv_debuginfo *debuginfo,
				    const struct conv_runs *runs, const struct conv_calls *calls,
				    const struct conv_build_options *options,
				    struct conv_profile *profile)
{
	CONV_CLEANUP(counter_deinit) struct counter counter = {
		.code = code,
		.debuginfo = debuginfo,
		.profile = profile,
		.evidence = options->evidence,
		.keeps_whole_discriminators = profile->flow_sensitive,
	};
	CONV_TRY(count_all(&counter, runs, calls, options->progress));
	conv_vector_for_each(function, &profile->functions)
		conv_node_raise_lines_to_calls(*function);
	return NULL;
}

struct conv_error *conv_count_lines_of_copies(struct conv_gcc_copies *copies,
					      const struct conv_runs *runs,
					      const struct conv_calls *calls,
					      const struct conv_build_options *options,
					      struct conv_profile *profile)
{
	CONV_CLEANUP(counter_deinit) struct counter counter = {
		.code = copies->code,
		.debuginfo = copies->debuginfo,
		.profile = profile,
		.evidence = options->evidence,
		.gcc = copies,
		.keeps_whole_discriminators = true,
	};
	return count_all(&counter, runs, calls, options->progress);
}

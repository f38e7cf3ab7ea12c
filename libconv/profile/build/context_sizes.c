/* Measures the code of the sampled functions, for the pre-inliner. */
#include "profile/build/contexts.h"

#include "profile/build/keys.h"

/* Lines keep their whole discriminator here, as in llvm-profgen. */
static struct conv_location call_site_of(const struct conv_context_job *job,
					 const struct conv_frame *frame)
{
	if (job->tree.profile->probe_based)
		return (struct conv_location){ conv_probe_index(frame->discriminator), 0 };
	return conv_frame_location(frame, true);
}

/* There is at least one frame. NULL if out of memory. */
static struct conv_tree_node *entry_for(struct conv_context_job *job,
					const struct conv_frames *frames)
{
	struct conv_tree_node *entry = NULL;
	for (size_t i = frames->count; i > 0; i--) {
		const struct conv_frame *frame = &frames->items[i - 1];
		entry = conv_sizes_enter(&job->sizes, entry, frame->function,
					 conv_canonical_length(frame->function),
					 call_site_of(job, frame));
		if (!entry)
			break;
	}
	return entry;
}

static struct conv_error *measure_range(struct conv_context_job *job,
					struct conv_function_range range)
{
	CONV_AUTO_VECTOR struct conv_frames frames = { 0 };
	struct conv_tree_node *entry = NULL;
	uint64_t frames_end = 0;
	for (uint64_t link_addr = range.start; link_addr < range.end;) {
		const struct conv_code_insn *insn;
		CONV_TRY(conv_code_map_next(job->code, link_addr, range.end, &insn));
		if (!insn)
			break;
		if (insn->link_addr >= frames_end) {
			CONV_TRY(conv_debuginfo_frames_until(job->debuginfo, insn->link_addr,
							     &frames, &frames_end));
			entry = entry_for(job, &frames);
		}
		if (frames.count > 0 && !conv_sizes_add(&job->sizes, entry, insn->decoded.length))
			return conv_error_no_memory();
		link_addr = insn->link_addr + 1;
	}
	return NULL;
}

/* False if out of memory. */
static bool make_size_known(struct conv_context_job *job, const struct conv_probe_scope *scope)
{
	struct conv_tree_node *entry = NULL;
	struct conv_location call_site = { 0 };
	for (;; scope = &job->probes.scopes.items[scope->caller]) {
		entry = conv_sizes_enter(&job->sizes, entry, scope->function,
					 strlen(scope->function), call_site);
		if (!entry || scope->caller == CONV_NO_PROBE_SCOPE)
			return conv_sizes_add(&job->sizes, entry, 0);
		call_site.line_offset = scope->call_site;
	}
}

/*
 * An inlinee that was optimized away has left its probes, and so has a known size of 0. Of a
 * function in several parts, llvm-profgen looks only at the last.
 */
static struct conv_error *measure_vanished(struct conv_context_job *job)
{
	CONV_CLEANUP(conv_strings_deinit) struct conv_strings seen = { 0 };
	const struct conv_probe_scope *scopes = job->probes.scopes.items;
	for (size_t end = job->probes.scopes.count; end > 0;) {
		size_t start = end - 1;
		while (scopes[start].caller != CONV_NO_PROBE_SCOPE)
			start--;
		size_t seen_before = seen.all.count;
		const char *name = scopes[start].function;
		if (!conv_strings_intern(&seen, name, strlen(name)))
			return conv_error_no_memory();
		for (size_t i = start; i < end && seen.all.count > seen_before; i++) {
			if (scopes[i].probe_count > 0 && !make_size_known(job, &scopes[i]))
				return conv_error_no_memory();
		}
		end = start;
	}
	return NULL;
}

struct conv_error *conv_measure_contexts(struct conv_context_job *job)
{
	conv_vector_for_each(function, &job->sampled.members) {
		/* Reading more debug info may move the ranges. */
		for (size_t i = 0; i < (*function)->ranges.count; i++)
			CONV_TRY(measure_range(job, (*function)->ranges.items[i]));
	}
	return measure_vanished(job);
}

#include "count/counter.h"
#include "output/script.h"
#include "trace/script/writer.h"

/* llvm-profgen's own mark for an address outside the binary. */
enum {
	EXTERNAL = 1
};
/* It expects mappings to start at such a page. */
enum {
	PAGE_SIZE = 4096
};

static const uint64_t other_module = UINT64_MAX;

struct rebaser {
	const struct conv_image *image;
	const struct conv_selection *selection;
	struct conv_output *output;
	struct conv_recording recording;
	struct conv_table
		verdicts; /* by module: its index in the set plus one, or `other_module` */
	CONV_VECTOR(struct conv_branch) branches;
	CONV_VECTOR(uint64_t) call_chain;
	bool keeps_call_stacks;
	struct conv_buffer text;
};

static void rebaser_deinit(struct rebaser *rebaser)
{
	conv_buffer_deinit(&rebaser->text);
	conv_vector_deinit(&rebaser->branches);
	conv_vector_deinit(&rebaser->call_chain);
	conv_table_deinit(&rebaser->verdicts);
	conv_recording_deinit(&rebaser->recording);
}

static uint64_t decide(const struct rebaser *rebaser, const struct conv_module *module)
{
	struct conv_module_identity identity =
		conv_identify_module(&rebaser->recording.tree.modules, module);
	size_t index;
	return conv_selection_find(rebaser->selection, &identity, &index) ? index + 1
									  : other_module;
}

static uint64_t rebase(struct rebaser *rebaser, const struct conv_view *view, uint64_t runtime_addr)
{
	struct conv_region region = conv_view_find(view, runtime_addr);
	const struct conv_module *module = conv_region_counted(&region);
	if (!module)
		return EXTERNAL;
	uint64_t verdict = conv_table_get(&rebaser->verdicts, module->index);
	if (verdict == 0) {
		verdict = decide(rebaser, module);
		if (!conv_table_set(&rebaser->verdicts, module->index, verdict))
			rebaser->text.failed = true;
	}
	if (verdict == other_module)
		return EXTERNAL;
	uint32_t offset = conv_shift_offset(rebaser->selection->shifts[verdict - 1],
					    runtime_addr - region.displacement);
	uint64_t link_addr;
	return conv_image_place(rebaser->image, module->offset_kind, offset, &link_addr) ? link_addr
											 : EXTERNAL;
}

/* Keeps the taken branches, since llvm-profgen counts every entry. Returns whether any is ours. */
static bool rebase_branches(struct rebaser *rebaser, const struct conv_view *view,
			    const struct conv_sample *sample)
{
	bool touches_binary = false;
	for (size_t i = 0; i < sample->branch_count; i++) {
		struct conv_branch branch = sample->branches[i];
		if (!conv_branch_was_taken(&branch))
			continue;
		branch.from = rebase(rebaser, view, branch.from);
		branch.to = rebase(rebaser, view, branch.to);
		touches_binary |= branch.from != EXTERNAL || branch.to != EXTERNAL;
		if (!conv_vector_push(&rebaser->branches, branch))
			rebaser->text.failed = true;
	}
	return touches_binary;
}

static void rebase_call_chain(struct rebaser *rebaser, const struct conv_view *view,
			      const struct conv_sample *sample)
{
	rebaser->call_chain.count = 0;
	for (size_t i = 0; i < sample->call_chain_length; i++) {
		if (sample->call_chain[i] < CONV_CALL_CHAIN_MARKERS &&
		    !conv_vector_push(&rebaser->call_chain,
				      rebase(rebaser, view, sample->call_chain[i])))
			rebaser->text.failed = true;
	}
}

static bool uses_trigger(const struct conv_selection *selection, const struct conv_trigger *trigger)
{
	const char *name = conv_strings_find(&selection->set->event_names, trigger->name,
					     strlen(trigger->name));
	return name && selection->uses_event[conv_strings_number(name)];
}

static struct conv_error *take_sample(void *context, const struct conv_event *original,
				      const struct conv_view *view)
{
	struct rebaser *rebaser = context;
	const struct conv_sample *sample = &original->sample;
	const struct conv_trigger *trigger =
		conv_recording_trigger(&rebaser->recording, sample->trigger);
	if (!uses_trigger(rebaser->selection, trigger))
		return NULL;

	struct conv_event event = { .kind = CONV_EVENT_SAMPLE };
	event.sample.repeat = sample->repeat;
	event.sample.runtime_addr = rebase(rebaser, view, sample->runtime_addr);
	bool is_kept = event.sample.runtime_addr != EXTERNAL;
	if (rebaser->selection->evidence == CONV_FROM_BRANCHES) {
		rebaser->branches.count = 0;
		is_kept = trigger->branch_mode == CONV_BRANCHES_ALL &&
			  rebase_branches(rebaser, view, sample);
		event.sample.branches = rebaser->branches.items;
		event.sample.branch_count = rebaser->branches.count;
		if (rebaser->keeps_call_stacks)
			rebase_call_chain(rebaser, view, sample);
		event.sample.call_chain = rebaser->call_chain.items;
		event.sample.call_chain_length = rebaser->call_chain.count;
	}
	if (is_kept)
		conv_script_write_bare(&rebaser->text, &event);
	return conv_write_if_due(rebaser->output, &rebaser->text);
}

/* As SEP has it: a Windows path, the whole image, and the offset of its first code. */
static void write_windows_mapping(const struct conv_image *image, struct conv_buffer *text)
{
	const struct conv_code_segments *segments = conv_image_code_segments(image);
	const struct conv_code_segment *last = conv_vector_last(segments);
	CONV_AUTO_BUFFER struct conv_buffer path = { 0 };
	conv_buffer_format(&path, "c:\\%s", conv_file_name(conv_image_path(image)));
	struct conv_event event = { .kind = CONV_EVENT_MAP, .pid = 1 };
	event.map = (struct conv_map){
		.runtime_addr = last->link_addr - last->file_offset,
		.size = last->file_offset + last->size,
		.file_offset = segments->items[0].file_offset,
		.executable = true,
		.path = conv_buffer_text(&path),
	};
	text->failed |= path.failed;
	conv_script_write_bare(text, &event);
}

static void write_mappings(const struct conv_image *image, struct conv_buffer *text)
{
	const struct conv_build_id *build_id = conv_image_build_id(image);
	conv_vector_for_each(segment, conv_image_code_segments(image)) {
		uint64_t slack = CONV_MIN(segment->link_addr % PAGE_SIZE, segment->file_offset);
		struct conv_event event = { .kind = CONV_EVENT_MAP, .pid = 1, .tid = 1 };
		event.map = (struct conv_map){
			.runtime_addr = segment->link_addr - slack,
			.size = segment->size + slack,
			.file_offset = segment->file_offset - slack,
			.executable = true,
			.path = conv_image_path(image),
			.build_id = build_id->size > 0 ? build_id : NULL,
		};
		conv_script_write_bare(text, &event);
	}
}

struct conv_error *conv_write_rebased_script(struct conv_stream **stream,
					     const struct conv_read_options *options,
					     const struct conv_image *image,
					     const struct conv_selection *selection,
					     struct conv_output *output)
{
	CONV_CLEANUP(rebaser_deinit) struct rebaser rebaser = {
		.image = image,
		.selection = selection,
		.output = output,
		.keeps_call_stacks = !selection->ignores_call_stacks
	};
	if (conv_image_kind(image) == CONV_IMAGE_WINDOWS)
		write_windows_mapping(image, &rebaser.text);
	else
		write_mappings(image, &rebaser.text);
	struct conv_sample_sink samples = { .take_sample = take_sample, .context = &rebaser };
	CONV_TRY(conv_recording_read(&rebaser.recording, stream, options, samples));
	return conv_output_write(output, &rebaser.text);
}

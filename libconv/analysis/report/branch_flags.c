#include "analysis/report/branch_flags.h"

#include "count/counter.h"

/* One module under one trigger, by file offset. Their names are known only at the end. */
struct tally {
	const struct conv_module *module;
	uint32_t trigger;
	struct conv_branch_flags flags;
};

struct counter {
	CONV_VECTOR(struct tally) tallies;
	struct conv_table tally_by_key;
};

void conv_branch_flags_deinit(struct conv_branch_flags *flags)
{
	conv_table_deinit(&flags->recorded);
	conv_table_deinit(&flags->mispredicted);
}

static void counter_deinit(struct counter *counter)
{
	conv_vector_for_each(tally, &counter->tallies)
		conv_branch_flags_deinit(&tally->flags);
	conv_vector_deinit(&counter->tallies);
	conv_table_deinit(&counter->tally_by_key);
}

/* Valid until the next call. NULL if out of memory. */
static struct conv_branch_flags *flags_of(struct counter *counter, const struct conv_module *module,
					  uint32_t trigger)
{
	uint64_t key = (uint64_t)trigger << 32 | module->index;
	uint64_t position = conv_table_get(&counter->tally_by_key, key);
	if (position > 0)
		return &counter->tallies.items[position - 1].flags;
	struct tally tally = { .module = module, .trigger = trigger };
	if (!conv_vector_push(&counter->tallies, tally) ||
	    !conv_table_set(&counter->tally_by_key, key, counter->tallies.count))
		return NULL;
	return &conv_vector_last(&counter->tallies)->flags;
}

static struct conv_error *take_sample(void *context, const struct conv_event *event,
				      const struct conv_view *view)
{
	const struct conv_sample *sample = &event->sample;
	struct conv_region region = { 0 };
	struct conv_branch_flags *flags = NULL;
	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct conv_branch *branch = &sample->branches[i];
		if ((branch->flags & CONV_BRANCH_SPECULATION) == CONV_BRANCH_WRONG_PATH)
			continue;
		if (!flags || branch->from < region.start || branch->from >= region.end) {
			flags = NULL;
			region = conv_view_find(view, branch->from);
			const struct conv_module *module = conv_region_counted(&region);
			if (!module || module->is_anonymous)
				continue;
			if (!(flags = flags_of(context, module, sample->trigger)))
				return conv_error_no_memory();
		}
		uint64_t file_offset = branch->from - region.displacement;
		bool is_mispredicted = branch->flags & CONV_BRANCH_MISPREDICTED;
		if (!conv_table_add(&flags->recorded, file_offset, sample->repeat) ||
		    (is_mispredicted &&
		     !conv_table_add(&flags->mispredicted, file_offset, sample->repeat)))
			return conv_error_no_memory();
	}
	return NULL;
}

static void *branch(void *context)
{
	(void)context;
	return calloc(1, sizeof(struct counter));
}

static struct conv_error *join(void *context, void *branched)
{
	CONV_AUTO_FREE struct counter *other = branched;
	bool has_room = true;
	conv_vector_for_each(tally, &other->tallies) {
		struct conv_branch_flags *sum = flags_of(context, tally->module, tally->trigger);
		has_room &= sum && conv_table_merge(&sum->recorded, &tally->flags.recorded) &&
			    conv_table_merge(&sum->mispredicted, &tally->flags.mispredicted);
	}
	counter_deinit(other);
	return has_room ? NULL : conv_error_no_memory();
}

static bool is_selected(const struct conv_recording *recording, const struct tally *tally,
			const struct conv_selection *selection, size_t index)
{
	const struct conv_module_counts *module = &selection->set->modules.items[index];
	const char *event = selection->set->events.items[module->event].name;
	struct conv_module_identity identity =
		conv_identify_module(&recording->tree.modules, tally->module);
	return conv_identities_compare(&module->identity, &identity) == 0 &&
	       strcmp(event, conv_recording_trigger(recording, tally->trigger)->name) == 0;
}

bool conv_add_by_link_addr(struct conv_table *sum, const struct conv_table *counts,
			   const struct conv_image *image, enum conv_offset_kind kind,
			   struct conv_shift shift)
{
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	if (!conv_table_sorted(counts, &entries))
		return false;
	conv_vector_for_each(entry, &entries) {
		uint64_t link_addr;
		if (conv_image_place(image, kind, conv_shift_offset(shift, entry->key),
				     &link_addr) &&
		    !conv_table_add(sum, link_addr, entry->value))
			return false;
	}
	return true;
}

struct conv_error *conv_branch_flags_add(struct conv_branch_flags *flags,
					 struct conv_stream **stream,
					 const struct conv_read_options *options,
					 const struct conv_selection *selection,
					 const struct conv_image *image)
{
	CONV_CLEANUP(conv_recording_deinit) struct conv_recording recording = { 0 };
	CONV_CLEANUP(counter_deinit) struct counter counter = { 0 };
	struct conv_sample_sink sink = {
		.take_sample = take_sample, .context = &counter, .branch = branch, .join = join
	};
	CONV_TRY(conv_recording_read(&recording, stream, options, sink));
	for (size_t i = 0; i < selection->set->modules.count; i++) {
		if (!conv_selection_has(selection, i))
			continue;
		conv_vector_for_each(tally, &counter.tallies) {
			if (!is_selected(&recording, tally, selection, i))
				continue;
			enum conv_offset_kind kind = tally->module->offset_kind;
			if (!conv_add_by_link_addr(&flags->recorded, &tally->flags.recorded, image,
						   kind, selection->shifts[i]) ||
			    !conv_add_by_link_addr(&flags->mispredicted, &tally->flags.mispredicted,
						   image, kind, selection->shifts[i]))
				return conv_error_no_memory();
		}
	}
	return NULL;
}

/* Turns each block of other tools' counts into a module, as if a recording had held it. */
#include "count/text/counts.h"

#include <inttypes.h>
#include <limits.h>

#include "count/text/origin.h"

struct import {
	const char *name;
	const struct conv_text_counts_options *options;
	struct conv_count_set *set;
	struct conv_text_blocks blocks;
	/* Both are numbered like the blocks. An image is NULL unless the user named it. */
	CONV_VECTOR(struct conv_module_identity) identities;
	CONV_VECTOR(const struct conv_image *) images;
	char real_path[PATH_MAX];
};

static void import_deinit(struct import *import)
{
	conv_text_blocks_deinit(&import->blocks);
	conv_vector_deinit(&import->identities);
	conv_vector_deinit(&import->images);
}

static void module_deinit(struct conv_module_counts *module)
{
	conv_counts_deinit(&module->counts);
}

static struct conv_error *list_identities(struct import *import)
{
	bool has_ids = false;
	conv_vector_for_each(block, &import->blocks.all)
		has_ids |= block->build_id.size > 0;
	conv_vector_for_each(block, &import->blocks.all) {
		struct conv_module_identity identity = {
			.path = block->path,
			.build_id = block->build_id,
			.others_have_ids = has_ids,
		};
		if (!conv_vector_push(&import->identities, identity) ||
		    !conv_vector_push(&import->images, NULL))
			return conv_error_no_memory();
	}
	return NULL;
}

/* The block gets no build id, since nothing vouches that the counts are of this build. */
static struct conv_error *take_on_trust(struct import *import)
{
	const struct conv_images *named = &import->options->resolver->named;
	if (named->count != 1)
		return conv_error_create(
			CONV_AMBIGUOUS,
			"%s: does not say which binary its counts are of; name just that one with {binary}",
			import->name);
	const struct conv_image *image = named->items[0];
	const char *path = conv_image_path(image);
	import->images.items[0] = image;
	import->identities.items[0].path =
		realpath(path, import->real_path) ? import->real_path : path;
	return NULL;
}

static struct conv_error *match_binaries(struct import *import)
{
	size_t count = import->identities.count;
	CONV_AUTO_FREE enum conv_match *matches = calloc(2 * count, sizeof(*matches));
	if (!matches)
		return conv_error_no_memory();
	enum conv_match *best = matches + count;
	const struct conv_resolver *resolver = import->options->resolver;
	conv_vector_for_each(image, &resolver->named) {
		struct conv_error *error = conv_match_binary(*image, import->identities.items,
							     count, &resolver->match, matches);
		for (size_t i = 0; !error && i < count; i++) {
			if (conv_match_is_binary(matches[i]) && matches[i] > best[i]) {
				best[i] = matches[i];
				import->images.items[i] = *image;
			}
		}
		CONV_TRY(conv_keep_if_fatal(error));
	}
	return NULL;
}

static bool count_entry(const struct conv_text_origin *origin, const struct conv_text_entry *entry,
			struct conv_counts *counts)
{
	uint32_t first = conv_text_origin_offset(origin, entry->first);
	if (entry->kind == CONV_TEXT_ADDRESS)
		return conv_table_add(&counts->hits, first, entry->count);
	uint32_t second = conv_text_origin_offset(origin, entry->second);
	if (entry->kind == CONV_TEXT_BRANCH) {
		uint32_t source = first == CONV_OFFSET_OUTSIDE_CODE ? CONV_OFFSET_EXTERNAL : first;
		return conv_table_add(&counts->branches, conv_offset_pair(source, second),
				      entry->count);
	}
	if (first == CONV_OFFSET_OUTSIDE_CODE)
		second = first;
	if (first <= second)
		return conv_table_add(&counts->ranges, conv_offset_pair(first, second),
				      entry->count);
	conv_accumulate(&counts->backward_ranges, entry->count);
	return true;
}

/* Most ranges miss the code if their addresses are taken to count from the wrong place. */
static struct conv_error *check_use_offset(const struct import *import,
					   const struct conv_image *image,
					   const struct conv_table *ranges)
{
	uint64_t outside = conv_table_get(
		ranges, conv_offset_pair(CONV_OFFSET_OUTSIDE_CODE, CONV_OFFSET_OUTSIDE_CODE));
	if (outside <= conv_table_total(ranges) / 2)
		return NULL;
	return conv_error_create(
		CONV_WRONG_BUILD,
		"%s: most of its ranges lie outside the code of %s; give the binary and the {use_offset} that it was written with",
		import->name, conv_image_path(image));
}

/* `image` may be NULL for AutoFDO's block of anything but a kernel module. */
static struct conv_error *count_block(const struct import *import,
				      const struct conv_text_block *block,
				      const struct conv_image *image, struct conv_counts *counts)
{
	CONV_CLEANUP(conv_text_origin_deinit) struct conv_text_origin origin = { 0 };
	if (image)
		CONV_TRY(conv_text_origin_find(block, image, import->options->uses_offsets,
					       &origin));
	conv_vector_for_each(entry, &block->entries) {
		if (!count_entry(&origin, entry, counts))
			return conv_error_no_memory();
	}
	return block->is_autofdo ? NULL : check_use_offset(import, image, &counts->ranges);
}

/* Neither format says how many samples there were, so addresses or else branches stand for them. */
static struct conv_sample_counts samples_of(const struct conv_text_block *block)
{
	uint64_t totals[CONV_TEXT_BRANCH + 1] = { 0 };
	conv_vector_for_each(entry, &block->entries)
		conv_accumulate(&totals[entry->kind], entry->count);
	uint64_t hits = totals[CONV_TEXT_ADDRESS];
	uint64_t branches =
		totals[CONV_TEXT_BRANCH] ? totals[CONV_TEXT_BRANCH] : totals[CONV_TEXT_RANGE];
	return (struct conv_sample_counts){ hits, branches > 0 && hits > 0 ? hits : branches };
}

/* Without `is_mapped`, the samples count as those of no module. */
static struct conv_error *store(struct conv_count_set *set, struct conv_module_counts *module,
				bool is_mapped)
{
	struct conv_sample_counts samples = module->samples;
	struct conv_event_counts event = {
		.name = CONV_UNNAMED_EVENT,
		.samples = CONV_MAX(samples.by_address, samples.by_branches),
		.samples_with_branches = samples.by_branches,
	};
	event.unmapped.by_address = event.samples - (is_mapped ? samples.by_address : 0);
	event.unmapped.by_branches = is_mapped ? 0 : samples.by_branches;
	module->processes =
		(struct conv_sample_counts){ samples.by_address > 0, samples.by_branches > 0 };
	CONV_TRY(conv_count_set_add_event(set, &event, &module->event));
	conv_accumulate(&set->samples_read, event.samples);
	return is_mapped ? conv_count_set_add_module(set, module) : NULL;
}

static bool is_kernel_module(const char *path)
{
	const char *name = conv_file_name(path);
	if (*path == '[')
		return !conv_starts_with(path, CONV_KERNEL_PATH) && strcmp(path, "[vdso]") != 0 &&
		       !strchr(path, ':');
	return conv_ends_with(name, ".ko") || strstr(name, ".ko.");
}

static struct conv_error *add_block(const struct import *import, size_t index,
				    const struct conv_image *image)
{
	const struct conv_text_block *block = &import->blocks.all.items[index];
	const struct conv_text_counts_options *options = import->options;
	CONV_CLEANUP(module_deinit) struct conv_module_counts module = {
		.identity = import->identities.items[index],
		.samples = samples_of(block),
	};
	if (image || !is_kernel_module(block->path)) {
		CONV_TRY(count_block(import, block, image, &module.counts));
		return store(import->set, &module, true);
	}
	/* Only its file can place a module's counts. A module that is emitted now has been found.
	 */
	if (options->is_for_later)
		conv_warn(options->log, CONV_LOST_DATA,
			  "%s: line %" PRIu64
			  ": the counts of %s are left out, since they need the "
			  "file of that kernel module; name it with {binary} or {sysroot}",
			  import->name, block->line_number, block->path);
	return store(import->set, &module, !options->is_for_later);
}

/* Emitting says why a binary does not match or cannot be found, if it is asked for. */
static struct conv_error *locate_and_add(const struct import *import, size_t index)
{
	struct conv_resolver *resolver = import->options->resolver;
	const struct conv_image *image = import->images.items[index];
	if (image || !resolver->takes_all_modules)
		return add_block(import, index, image);
	conv_resolver_release(resolver);
	CONV_TRY(conv_keep_if_fatal(
		conv_resolver_open(resolver, &import->identities.items[index], false, &image)));
	return add_block(import, index, image);
}

struct conv_error *conv_text_counts_add(struct conv_stream *stream,
					const struct conv_text_counts_options *options,
					struct conv_count_set *set)
{
	CONV_CLEANUP(import_deinit) struct import import = {
		.name = stream->name,
		.options = options,
		.set = set,
	};
	CONV_TRY(conv_text_blocks_read(stream, &import.blocks));
	CONV_TRY(list_identities(&import));
	CONV_TRY(import.blocks.all.items[0].path ? match_binaries(&import)
						 : take_on_trust(&import));
	CONV_TRY(conv_count_set_agree_on_scale(set, false, stream->name));
	size_t added = 0;
	for (size_t i = 0; i < import.blocks.all.count; i++) {
		if (import.blocks.all.items[i].entries.count == 0)
			continue;
		CONV_TRY(locate_and_add(&import, i));
		added++;
	}
	if (added == 0)
		return conv_error_create(
			CONV_NO_SAMPLES,
			"%s: holds no counts; write it from a recording of the binary",
			stream->name);
	conv_accumulate(&set->processes, 1);
	return NULL;
}

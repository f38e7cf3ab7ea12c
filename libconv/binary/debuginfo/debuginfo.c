#include "binary/debuginfo/internal.h"

static struct conv_error *no_debug_info(const struct conv_debuginfo *debuginfo)
{
	return conv_error_create(
		CONV_NO_DEBUG_INFO,
		"%s: has no DWARF debug info for its code; build it with %s and do not strip it",
		conv_image_path(debuginfo->image),
		conv_debug_flags_of(conv_image_producer(debuginfo->image)));
}

static struct conv_error *open_alternate_file(struct conv_debuginfo *debuginfo)
{
	struct conv_dwarf_part *part = &debuginfo->alternate;
	CONV_TRY(conv_alternate_find(debuginfo->image, &debuginfo->data, part));
	if (!part->file)
		return NULL;
	const char *path = conv_image_path(part->file);
	CONV_TRY(conv_dwarf_handle_open(&debuginfo->alternate_handle, &part->data.sections, path));
	/* Or libdw would meet any number of units while it follows one reference. */
	struct conv_unit_sections sections = conv_unit_sections_in(&part->data.sections);
	struct conv_unit_header header = { 0 };
	while (sections.info.left - header.end >= CONV_SMALLEST_UNIT) {
		if (!conv_unit_header_at(sections, header.end, &header))
			return conv_dwarf_error_at(path, header.offset, CONV_BAD_HEADER);
		Dwarf_Die root;
		if (header.first_entry < header.end)
			CONV_TRY(conv_dwarf_handle_root(&debuginfo->alternate_handle, &header,
							&root));
	}
	return NULL;
}

static struct conv_error *open_handle(struct conv_debuginfo *debuginfo)
{
	const char *path = conv_image_path(conv_image_debug_file(debuginfo->image));
	CONV_TRY(conv_dwarf_handle_open(&debuginfo->handle, &debuginfo->data.sections, path));
	if (debuginfo->alternate_handle.dwarf)
		dwarf_setalt(debuginfo->handle.dwarf, debuginfo->alternate_handle.dwarf);
	return NULL;
}

static void warn_if_costly_to_expand(const struct conv_debuginfo *debuginfo)
{
	size_t mebibytes = debuginfo->data.expanded_size / CONV_MEBIBYTE;
	if (mebibytes >= CONV_HEAVY_MEBIBYTES)
		conv_warn(
			debuginfo->options.log, CONV_HEAVY_INPUT,
			"%s: its compressed debug info takes %zu MiB of memory, and time to expand; "
			"to save both, run `objcopy --decompress-debug-sections` on it once",
			conv_image_path(conv_image_debug_file(debuginfo->image)), mebibytes);
}

static struct conv_error *load(struct conv_debuginfo *debuginfo)
{
	const struct conv_error *failure = conv_image_debug_failure(debuginfo->image);
	if (failure)
		return conv_error_copy(failure);
	const struct conv_image *file = conv_image_debug_file(debuginfo->image);
	struct conv_dwarf_data *data = &debuginfo->data;
	const struct conv_progress *progress = debuginfo->options.progress;
	struct conv_dwarf_reading reading = { .is_lazy = true,
					      .thread_count = debuginfo->options.thread_count,
					      .progress = progress };
	CONV_TRY(conv_dwarf_data_read_with(data, file, reading));
	warn_if_costly_to_expand(debuginfo);
	if (data->expanded_size > 0)
		conv_begin_phase(progress, "indexing debug info", conv_image_path(file), 0);
	debuginfo->line_section = conv_dwarf_data_section(data, ".debug_line");
	if (conv_dwarf_data_section(data, ".debug_info").left == 0 ||
	    debuginfo->line_section.left == 0)
		return no_debug_info(debuginfo);
	CONV_TRY(open_alternate_file(debuginfo));
	CONV_TRY(open_handle(debuginfo));
	conv_allow_ranges_of(debuginfo, &data->sections);
	CONV_TRY(conv_units_index(debuginfo));
	conv_note_size(progress, debuginfo->units.count, "compilation units");
	CONV_TRY(conv_split_find_package(debuginfo));
	if (debuginfo->unit_ranges.count > 0)
		return NULL;
	if (!debuginfo->options.takes_symbols)
		CONV_TRY(conv_debuginfo_blame_damage(debuginfo));
	return no_debug_info(debuginfo);
}

static bool can_go_by_symbols(const struct conv_debuginfo *debuginfo)
{
	if (!debuginfo->options.takes_symbols || debuginfo->unit_ranges.count > 0)
		return false;
	conv_vector_for_each(symbol, conv_image_symbols(debuginfo->image)) {
		if (symbol->function_size > 0)
			return true;
	}
	return false;
}

struct conv_error *conv_debuginfo_open(const struct conv_image *image, const struct conv_log *log,
				       struct conv_debuginfo **ret)
{
	return conv_debuginfo_open_with(image, (struct conv_debuginfo_options){ .log = log }, ret);
}

struct conv_error *conv_debuginfo_open_with(const struct conv_image *image,
					    struct conv_debuginfo_options options,
					    struct conv_debuginfo **ret)
{
	struct conv_debuginfo *debuginfo = calloc(1, sizeof(*debuginfo));
	if (!debuginfo)
		return conv_error_no_memory();
	debuginfo->image = image;
	debuginfo->options = options;
	struct conv_error *error = load(debuginfo);
	error = conv_first_error(conv_debuginfo_status(debuginfo), error);
	if (error && conv_error_kind(error) == CONV_NO_DEBUG_INFO && can_go_by_symbols(debuginfo)) {
		conv_error_destroy(error);
		error = NULL;
	}
	if (error) {
		conv_debuginfo_destroy(debuginfo);
		return error;
	}
	*ret = debuginfo;
	return NULL;
}

void conv_debuginfo_destroy(struct conv_debuginfo *debuginfo)
{
	if (!debuginfo)
		return;
	conv_vector_for_each(function, &debuginfo->functions)
		conv_vector_deinit(&(*function)->ranges);
	conv_vector_deinit(&debuginfo->functions);
	conv_strings_deinit(&debuginfo->names);
	conv_table_deinit(&debuginfo->highest_codes);
	conv_vector_deinit(&debuginfo->symbol_ranges);
	conv_table_deinit(&debuginfo->symbol_range_by_start);
	conv_vector_for_each(unit, &debuginfo->units)
		conv_unit_deinit(unit);
	conv_vector_deinit(&debuginfo->units);
	conv_vector_deinit(&debuginfo->unit_ranges);
	conv_vector_deinit(&debuginfo->function_units);
	conv_vector_deinit(&debuginfo->frame_units);
	conv_arena_deinit(&debuginfo->arena);
	conv_lookup_deinit(&debuginfo->package_lookup);
	conv_package_deinit(&debuginfo->package);
	conv_dwarf_handle_close(&debuginfo->handle);
	conv_dwarf_handle_close(&debuginfo->alternate_handle);
	conv_dwarf_part_deinit(&debuginfo->alternate);
	conv_dwarf_data_deinit(&debuginfo->data);
	free(debuginfo);
}

static struct conv_error *check_part_unchanged(const struct conv_dwarf_part *part)
{
	return part->file ? conv_image_check_unchanged(part->file) : NULL;
}

struct conv_error *conv_debuginfo_check_unchanged(const struct conv_debuginfo *debuginfo)
{
	CONV_TRY(conv_image_check_unchanged(debuginfo->image));
	CONV_TRY(check_part_unchanged(&debuginfo->alternate));
	CONV_TRY(check_part_unchanged(&debuginfo->package.part));
	return conv_debuginfo_status(debuginfo);
}

static void reverse_frames(struct conv_frames *frames)
{
	for (size_t i = 0; i < frames->count / 2; i++) {
		struct conv_frame *mirror = &frames->items[frames->count - 1 - i];
		struct conv_frame frame = frames->items[i];
		frames->items[i] = *mirror;
		*mirror = frame;
	}
}

struct conv_error *conv_debuginfo_frames(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					 struct conv_frames *frames)
{
	uint64_t end;
	return conv_debuginfo_frames_until(debuginfo, link_addr, frames, &end);
}

struct conv_error *conv_debuginfo_frames_until(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					       struct conv_frames *frames, uint64_t *end)
{
	frames->count = 0;
	*end = link_addr + 1;
	const struct conv_span *span = conv_spans_find(&debuginfo->frame_units, link_addr);
	if (!span)
		return NULL;
	struct conv_dwarf_unit *unit = &debuginfo->units.items[span->owner];
	struct conv_span innermost;
	CONV_TRY(conv_unit_scope_at(debuginfo, unit, link_addr, &innermost));

	const struct conv_line_row *row = conv_line_table_find(&unit->lines, link_addr, end);
	*end = CONV_MIN(*end, CONV_MIN(span->end, innermost.end));
	bool is_left_out = false;
	if (debuginfo->leaves_out_bare_code)
		CONV_TRY(conv_scope_is_from_bare_unit(debuginfo, unit, innermost.owner,
						      &is_left_out));
	if (is_left_out)
		return NULL;
	uint32_t line = row ? row->line : 0;
	uint32_t discriminator = row ? row->discriminator : 0;
	for (size_t index = innermost.owner; index != CONV_NO_SCOPE;) {
		struct conv_scope *scope = &unit->scopes.items[index];
		CONV_TRY(conv_scope_describe(debuginfo, scope));
		if (scope->declaration_line == 0 && debuginfo->options.infers_declaration_lines)
			CONV_TRY(conv_scope_infer_declaration_line(debuginfo, unit, index));
		struct conv_frame frame = { scope->name, scope->declaration_line, line,
					    discriminator };
		if (!scope->name)
			frames->count =
				0; /* what lies inside a nameless scope goes to its caller */
		else if (!conv_vector_push(frames, frame))
			return conv_error_no_memory();
		line = scope->call_line;
		discriminator = scope->call_discriminator;
		index = scope->caller;
	}
	reverse_frames(frames);
	return NULL;
}

static bool range_starts_by(const void *item, const void *link_addr)
{
	const struct conv_function_range *range = item;
	return range->start <= *(const uint64_t *)link_addr;
}

static struct conv_error *described_range_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					     const struct conv_function_range **ret)
{
	*ret = NULL;
	const struct conv_span *span = conv_spans_find(&debuginfo->function_units, link_addr);
	if (!span)
		return NULL;
	struct conv_dwarf_unit *unit = &debuginfo->units.items[span->owner];
	CONV_TRY(conv_unit_require(debuginfo, unit));
	if (unit->is_lost)
		return NULL;
	const struct conv_function_ranges *ranges = &unit->function_ranges;
	size_t after = conv_vector_partition_from(ranges, range_starts_by, &link_addr,
						  &unit->function_guess);
	if (after > 0 && link_addr < ranges->items[after - 1].end)
		*ret = &ranges->items[after - 1];
	return NULL;
}

struct conv_error *conv_debuginfo_range_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					   const struct conv_function_range **ret)
{
	CONV_TRY(described_range_at(debuginfo, link_addr, ret));
	if (*ret || !debuginfo->options.takes_symbols)
		return NULL;
	return conv_symbol_range_at(debuginfo, link_addr, ret);
}

static bool span_starts_by(const void *item, const void *link_addr)
{
	const struct conv_span *span = item;
	return span->start <= *(const uint64_t *)link_addr;
}

static void narrow_to_function(const struct conv_function_ranges *ranges, uint64_t link_addr,
			       struct conv_stretch *stretch)
{
	size_t after = conv_vector_partition(ranges, range_starts_by, &link_addr);
	if (after < ranges->count)
		stretch->end = CONV_MIN(stretch->end, ranges->items[after].start);
	if (after == 0)
		return;
	const struct conv_function_range *range = &ranges->items[after - 1];
	if (link_addr >= range->end) {
		stretch->start = CONV_MAX(stretch->start, range->end);
		return;
	}
	stretch->start = CONV_MAX(stretch->start, range->start);
	stretch->end = CONV_MIN(stretch->end, range->end);
	stretch->is_compiled = range->producer.kind != CONV_PRODUCER_ASSEMBLER;
	stretch->first_insn = range->start;
}

struct conv_error *conv_debuginfo_stretch_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					     struct conv_stretch *ret)
{
	const struct conv_spans *units = &debuginfo->function_units;
	size_t after = conv_vector_partition(units, span_starts_by, &link_addr);
	*ret = (struct conv_stretch){
		.start = after > 0 ? units->items[after - 1].end : 0,
		.end = after < units->count ? units->items[after].start : UINT64_MAX,
	};
	if (after == 0 || link_addr >= ret->start)
		return NULL;
	const struct conv_span *span = &units->items[after - 1];
	*ret = (struct conv_stretch){ .start = span->start, .end = span->end };
	struct conv_dwarf_unit *unit = &debuginfo->units.items[span->owner];
	CONV_TRY(conv_unit_read_scopes(debuginfo, unit));
	narrow_to_function(&unit->function_ranges, link_addr, ret);
	return NULL;
}

static struct conv_error *read_all_units(struct conv_debuginfo *debuginfo)
{
	if (debuginfo->all_units_read)
		return NULL;
	CONV_TRY(conv_units_prepare_all(debuginfo));
	conv_vector_for_each(range, &debuginfo->unit_ranges) {
		struct conv_dwarf_unit *unit = &debuginfo->units.items[range->owner];
		CONV_TRY(conv_unit_read_scopes(debuginfo, unit));
		conv_unit_warn_if_missing(debuginfo, unit);
	}
	debuginfo->all_units_read = true;
	if (debuginfo->options.takes_symbols)
		CONV_TRY(conv_add_symbol_functions(debuginfo));
	return debuginfo->functions.count == 0 ? conv_debuginfo_blame_damage(debuginfo) : NULL;
}

struct conv_error *conv_debuginfo_all_functions(struct conv_debuginfo *debuginfo,
						const struct conv_functions **ret)
{
	*ret = &debuginfo->functions;
	CONV_TRY(read_all_units(debuginfo));
	conv_forget_lost_ranges(debuginfo);
	return NULL;
}

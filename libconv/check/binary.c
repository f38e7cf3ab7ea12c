#include "check/binary.h"

#include "base/buffer.h"
#include "build/keys.h"
#include "debuginfo/detail.h"
#include "insn/insn.h"
#include "profile/name_table.h"

struct sweep {
	struct conv_outline *outline;
	const struct conv_outline *plain_names;
	const struct conv_image *image;
	struct conv_debuginfo *debuginfo;
	bool is_flow_sensitive;

	struct conv_table function_by_pointer; /* to a name of the debug info */
	struct conv_buffer name;
	struct conv_frames frames; /* of the latest instruction */
};

static void sweep_deinit(struct sweep *sweep)
{
	conv_debuginfo_destroy(sweep->debuginfo);
	conv_table_deinit(&sweep->function_by_pointer);
	conv_buffer_deinit(&sweep->name);
	conv_vector_deinit(&sweep->frames);
}

static const char *start_of(struct sweep *sweep, const char *name, size_t length)
{
	sweep->name.bytes.count = 0;
	conv_buffer_append(&sweep->name, name, length);
	return conv_buffer_text(&sweep->name);
}

/* The name under which clang looks the function up. It lives until the next call. */
static const char *profile_name(struct sweep *sweep, const char *name)
{
	const char *suffix = strstr(name, CONV_UNIQUE_SUFFIX);
	if (suffix && sweep->plain_names) {
		const char *plain = start_of(sweep, name, (size_t)(suffix - name));
		if (conv_outline_find(sweep->plain_names, conv_name_hash(plain)))
			return plain;
	}
	return start_of(sweep, name, conv_canonical_length(name));
}

/* These two give NULL if out of memory. */
static struct conv_outline_function *add_function(struct sweep *sweep, const char *name)
{
	const char *key = profile_name(sweep, name);
	return sweep->name.failed ? NULL
				  : conv_outline_function(sweep->outline, conv_name_hash(key), key);
}

static struct conv_outline_function *function_named(struct sweep *sweep, const char *name)
{
	uint64_t position = conv_table_get(&sweep->function_by_pointer, (uintptr_t)name);
	if (position)
		return sweep->outline->functions.items[position - 1];
	struct conv_outline_function *function = add_function(sweep, name);
	if (!function ||
	    !conv_table_set(&sweep->function_by_pointer, (uintptr_t)name, function->number + 1))
		return NULL;
	return function;
}

/* `callee` may be NULL. */
static struct conv_error *add_frame(struct sweep *sweep, const struct conv_frame *frame,
				    const char *callee)
{
	struct conv_location location = {
		.line_offset = (frame->line - frame->declaration_line) & UINT16_MAX,
		.discriminator = sweep->is_flow_sensitive
					 ? conv_flow_sensitive_base(frame->discriminator)
					 : conv_base_discriminator(frame->discriminator),
	};
	struct conv_outline_function *function = function_named(sweep, frame->function);
	/* The offset of line 0 changes when a function merely moves, and can be any number. */
	if (function && frame->line == 0)
		return NULL;
	if (!function || !conv_outline_add_line(sweep->outline, function, location))
		return conv_error_no_memory();
	if (!callee)
		return NULL;
	const struct conv_outline_function *called = function_named(sweep, callee);
	if (!called ||
	    !conv_outline_add_call(sweep->outline, function, location.line_offset, called->guid))
		return conv_error_no_memory();
	return NULL;
}

static struct conv_error *add_inline_stack(struct sweep *sweep, uint64_t link_addr, uint64_t *end)
{
	struct conv_frames *frames = &sweep->frames;
	CONV_TRY(conv_debuginfo_frames_until(sweep->debuginfo, link_addr, frames, end));
	conv_vector_for_each(frame, frames)
		CONV_TRY(add_frame(sweep, frame,
				   frame == conv_vector_last(frames) ? NULL : frame[1].function));
	return NULL;
}

static struct conv_error *add_branch(struct sweep *sweep, uint64_t target)
{
	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(sweep->debuginfo, target, &range));
	if (!range || range->start != target || sweep->frames.count == 0)
		return NULL;
	return add_frame(sweep, conv_vector_last(&sweep->frames), range->function->name);
}

static struct conv_error *sweep_range(struct sweep *sweep, struct conv_function_range range)
{
	const struct conv_code_section *section = conv_image_section_at(sweep->image, range.start);
	if (!section || !section->bytes)
		return NULL;
	enum conv_machine machine = conv_image_machine(sweep->image);
	uint64_t end = CONV_MIN(range.end, section->link_addr + section->size);
	uint64_t end_of_stack = 0;
	for (uint64_t link_addr = range.start; link_addr < end;) {
		if (link_addr >= end_of_stack)
			CONV_TRY(add_inline_stack(sweep, link_addr, &end_of_stack));
		const uint8_t *bytes = section->bytes + (link_addr - section->link_addr);
		struct conv_insn insn = conv_insn_decode(machine, bytes, end - link_addr);
		uint64_t target = link_addr + (uint64_t)insn.target_distance;
		if (insn.has_target && (target <= range.start || target >= end))
			CONV_TRY(add_branch(sweep, target));
		link_addr += insn.length;
	}
	return NULL;
}

/* Bare line tables have neither linkage names nor the lines at which functions begin. */
static struct conv_error *check_detail(struct sweep *sweep, const struct conv_functions *functions)
{
	CONV_CLEANUP(conv_table_deinit) struct conv_table verdicts = { 0 };
	size_t bare = 0;
	conv_vector_for_each(function, functions) {
		enum conv_detail detail = CONV_DETAIL_ENOUGH;
		if ((*function)->ranges.count > 0)
			CONV_TRY(conv_debuginfo_detail_at(sweep->debuginfo,
							  (*function)->ranges.items[0].start,
							  &verdicts, &detail));
		bare += detail == CONV_DETAIL_LINES_ONLY;
	}
	if (functions->count > 0 && bare <= functions->count / 2)
		return NULL;
	return conv_error_create(
		CONV_THIN_DEBUG_INFO,
		"%s: has bare line tables, which do not say where functions begin; "
		"build it with -fdebug-info-for-profiling",
		conv_image_path(sweep->image));
}

struct conv_error *conv_outline_binary(struct conv_outline *outline, const struct conv_image *image,
				       const struct conv_outline *plain_names,
				       struct conv_debuginfo_options options)
{
	CONV_CLEANUP(sweep_deinit) struct sweep sweep = {
		.outline = outline,
		.plain_names = plain_names,
		.image = image,
		.is_flow_sensitive = conv_image_is_flow_sensitive(image),
	};
	conv_begin_phase(options.progress, "reading debug info", conv_image_path(image), 0);
	CONV_TRY(conv_debuginfo_open_with(image, options, &sweep.debuginfo));
	const struct conv_functions *functions;
	CONV_TRY(conv_debuginfo_all_functions(sweep.debuginfo, &functions));
	CONV_TRY(check_detail(&sweep, functions));

	conv_begin_phase(options.progress, "listing lines and calls", conv_image_path(image),
			 functions->count);
	for (size_t i = 0; i < functions->count; i++) {
		const struct conv_function *function = functions->items[i];
		/* One that the linker folded into another is in no inline stack. */
		if (!function_named(&sweep, function->name))
			return conv_error_no_memory();
		for (size_t j = 0; j < function->ranges.count; j++)
			CONV_TRY(sweep_range(&sweep, function->ranges.items[j]));
		conv_advance(options.progress, 1);
	}
	return conv_debuginfo_check_unchanged(sweep.debuginfo);
}

struct conv_error *conv_outline_probes(struct conv_outline *outline, const struct conv_image *image,
				       const struct conv_outline *plain_names)
{
	CONV_CLEANUP(sweep_deinit) struct sweep sweep = { .outline = outline,
							  .plain_names = plain_names };
	CONV_CLEANUP(conv_probes_deinit) struct conv_probes probed = { 0 };
	CONV_TRY(conv_probes_list_functions(image, &probed));
	conv_vector_for_each(scope, &probed.scopes) {
		struct conv_outline_function *function = add_function(&sweep, scope->function);
		if (!function)
			return conv_error_no_memory();
		/* Static functions of several files can share a name, and differ. */
		struct conv_mark mark = { .kind = CONV_MARK_CHECKSUM, .value = scope->checksum };
		if (!conv_outline_add_mark(outline, function, mark))
			return conv_error_no_memory();
	}
	return NULL;
}

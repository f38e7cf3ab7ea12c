#include "dropin/propeller_flags.h"

#include "input/lines.h"

#define FIELD(member) offsetof(struct propeller_flags, member)

const struct option_spec propeller_options[] = {
	{ "propeller_symorder", 0, OPTION_TEXT, FIELD(symbol_order), "FILE",
	  "where to write the order of symbols" },
	{ "propeller_output_module_name", 0, OPTION_FLAG, FIELD(names_modules), NULL,
	  "name the source of every function, not only of namesakes" },
	{ "propeller_split_only", 0, OPTION_FLAG, FIELD(only_splits), NULL,
	  "split off cold blocks, and keep the others' order" },
	{ "propeller_layout_only", 0, OPTION_FLAG, FIELD(only_lays_out), NULL,
	  "put cold blocks last, and do not split them off" },
	{ "propeller_forward_jump_distance", 0, OPTION_TEXT, FIELD(forward_distance), "BYTES",
	  "how far a forward jump counts as near; 1024 by default", .is_advanced = true },
	{ "propeller_backward_jump_distance", 0, OPTION_TEXT, FIELD(backward_distance), "BYTES",
	  "the same for a backward jump; 680 by default", .is_advanced = true },
	{ "propeller_inter_function_ordering", 0, OPTION_FLAG, FIELD(interleaves_functions), NULL,
	  "has no effect, and says so", .is_advanced = true },
	{ "propeller_cfg_dump_dir", 0, OPTION_TEXT, FIELD(dump_folder), "FOLDER", "the same",
	  .is_advanced = true },
	{ "propeller_call_chain_clustering", 0, OPTION_FLAG, FIELD(idle_flag), NULL,
	  "ignored: functions are always ordered by their calls", .is_advanced = true },
	{ "propeller_chain_split", 0, OPTION_FLAG, FIELD(idle_flag), NULL,
	  "ignored: chains are split wherever that gains", .is_advanced = true },
	{ "propeller_chain_split_threshold", 0, OPTION_TEXT, FIELD(idle_value), "NUMBER",
	  "the same", .is_advanced = true },
	{ "propeller_verbose_cluster_output", 0, OPTION_FLAG, FIELD(idle_flag), NULL,
	  "ignored: the clusters get no comments", .is_advanced = true },
	{ "propeller_cluster_encoding_version", 0, OPTION_TEXT, FIELD(idle_value), "NUMBER",
	  "ignored: they are in version 1, for clang 18 and later", .is_advanced = true },
	{ 0 },
};

void propeller_flags_deinit(struct propeller_flags *flags)
{
	conv_strings_deinit(&flags->recordings);
}

enum exit_status apply_propeller_flags(const struct propeller_flags *flags,
				       struct conversion *conversion)
{
	const struct conv_format *format = conv_format_named("propeller");
	if (conv_format_named(conversion->format_name) != format) {
		warn_of_idle_options(propeller_options, flags, "another --format than propeller");
		return STATUS_SUCCESS;
	}
	if (!flags->symbol_order)
		return misuse(NULL, "say where to write the order, with --propeller_symorder FILE");
	if (flags->only_splits && flags->only_lays_out)
		return misuse(
			NULL,
			"--propeller_split_only and --propeller_layout_only exclude each other");
	if (flags->interleaves_functions)
		conv_warn(&warning_log, CONV_UNSUPPORTED,
			  "the hot blocks of each function stay together; leave out "
			  "--propeller_inter_function_ordering");
	if (flags->dump_folder)
		conv_warn(&warning_log, CONV_UNSUPPORTED,
			  "no graphs are written; leave out --propeller_cfg_dump_dir");
	conversion->second_paths[format - conv_formats] = flags->symbol_order;
	struct conv_format_options *options = &conversion->request.session.format;
	options->names_every_source = flags->names_modules;
	options->clusters.keeps_order = flags->only_splits;
	options->clusters.keeps_cold_blocks = flags->only_lays_out;
	struct conv_jump_reach *reach = &options->clusters.reach;
	TRY_STATUS(read_count_option(NULL, "propeller_forward_jump_distance",
				     flags->forward_distance, UINT32_MAX, &reach->forward));
	return read_count_option(NULL, "propeller_backward_jump_distance", flags->backward_distance,
				 UINT32_MAX, &reach->backward);
}

static struct conv_error *add_recording(struct propeller_flags *flags, const char *name,
					size_t length, struct text_list *inputs)
{
	if (length == 0)
		return NULL;
	name = conv_strings_intern(&flags->recordings, name, length);
	return name && conv_vector_push(inputs, name) ? NULL : conv_error_no_memory();
}

struct conv_error *add_listed_recordings(struct propeller_flags *flags, const char *list,
					 struct text_list *inputs)
{
	if (*list != '@') {
		for (size_t length; *list; list += length + (list[length] == ';')) {
			length = strcspn(list, ";");
			CONV_TRY(add_recording(flags, list, length, inputs));
		}
		return NULL;
	}
	CONV_CLEANUP(conv_input_deinit) struct conv_input input = { 0 };
	CONV_TRY(conv_input_open(&input, list + 1, CONV_EXPECT_COUNTS));
	for (struct conv_lines lines = { .stream = input.stream };;) {
		CONV_TRY(conv_lines_next(&lines));
		if (lines.is_past_end)
			return NULL;
		struct conv_scan name = conv_scan_trimmed(lines.text);
		if (name.next < name.end && *name.next != '#')
			CONV_TRY(add_recording(flags, name.next, (size_t)(name.end - name.next),
					       inputs));
	}
}

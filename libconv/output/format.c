#include "output/format.h"

#include <stdio.h>

const struct conv_format conv_formats[CONV_FORMATS_MAX] = {
	{ .name = "extbinary",
	  .suffixes = { ".prof" },
	  .remark = " (the default)",
	  .is_llvm = true,
	  .has_sections = true,
	  .write_profile = conv_write_extbinary },
	{ .name = "text",
	  .suffixes = { ".prof" },
	  .is_text = true,
	  .is_llvm = true,
	  .write_profile = conv_write_text },
	{ .name = "binary",
	  .suffixes = { ".prof" },
	  .is_llvm = true,
	  .write_profile = conv_write_binary },
	{ .name = "unsymbolized",
	  .option = "{skip_symbolization}",
	  .is_text = true,
	  .write_branches = conv_write_unsymbolized },
	{ .name = "gcc",
	  .suffixes = { ".prof" },
	  .remark = " for -fauto-profile",
	  .own_option = "{gcov_version}",
	  .write_profile = conv_write_gcov,
	  .ignores_call_stacks = true,
	  .ignores_probes = true,
	  .follows_gcc = true },
	{ .name = "bolt",
	  .suffixes = { ".preagg" },
	  .own_option = "{bolt_version}",
	  .is_text = true,
	  .takes_addresses = true,
	  .ignores_flow = true,
	  .write_branches = conv_write_bolt,
	  .ignores_call_stacks = true },
	{ .name = "symbol-order",
	  .suffixes = { ".order" },
	  .own_option = "{linker}",
	  .is_text = true,
	  .takes_addresses = true,
	  .write_branches = conv_write_symbol_order,
	  .ignores_call_stacks = true },
	{ .name = "propeller",
	  .second_file = "symbol-order",
	  .suffixes = { ".clusters", ".order" },
	  .is_text = true,
	  .write_branches = conv_write_propeller,
	  .ignores_call_stacks = true },
};

const struct conv_format *conv_format_named(const char *name)
{
	for (const struct conv_format *format = conv_formats; format->name; format++) {
		if (!name || strcmp(format->name, name) == 0)
			return format;
	}
	return NULL;
}

struct conv_error *conv_format_check_option(const struct conv_format *format, const char *option)
{
	const struct conv_format *owner = conv_formats;
	while (owner[1].name && !(owner->own_option && strcmp(owner->own_option, option) == 0))
		owner++;
	return owner == format ? NULL
			       : conv_error_create(CONV_UNSUPPORTED, "%-s needs {format} %s",
						   option, owner->name);
}

void conv_format_adjust(const struct conv_format *format, struct conv_emit_options *options)
{
	options->ignores_flow = format->ignores_flow;
	options->select.keeps_evidence |= format->write_branches && !format->takes_addresses;
	options->select.ignores_call_stacks |= format->ignores_call_stacks;
	options->build.ignores_probes |= format->ignores_probes;
	options->build.is_for_gcc = format->follows_gcc;
}

struct conv_format_list conv_format_list(const char *between, const char *before_last,
					 bool has_remarks)
{
	struct conv_format_list list = { "" };
	for (const struct conv_format *format = conv_formats; format->name; format++) {
		size_t used = strlen(list.text);
		const char *separator = format[1].name ? between : before_last;
		if (!format->option)
			(void)snprintf(list.text + used, sizeof(list.text) - used, "%s%s%s",
				       used > 0 ? separator : "", format->name,
				       has_remarks && format->remark ? format->remark : "");
	}
	return list;
}

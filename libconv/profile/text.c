/* LLVM's text format for sample profiles. */
#include "profile/write.h"

static void indent(struct conv_buffer *file, unsigned int depth)
{
	for (unsigned int i = 0; i < depth; i++)
		conv_buffer_append_text(file, " ");
}

static void write_location(struct conv_buffer *file, unsigned int depth,
			   struct conv_location location)
{
	indent(file, depth);
	conv_buffer_append_decimal(file, location.line_offset);
	if (location.discriminator != 0) {
		conv_buffer_append_text(file, ".");
		conv_buffer_append_decimal(file, location.discriminator);
	}
	conv_buffer_append_text(file, ": ");
}

static void write_name_and_count(struct conv_buffer *file, const char *name, uint64_t count)
{
	conv_buffer_append_text(file, name);
	conv_buffer_append_text(file, ":");
	conv_buffer_append_decimal(file, count);
}

static void write_lines(struct conv_buffer *file, const struct conv_profile_node *node,
			unsigned int depth)
{
	CONV_AUTO_VECTOR struct conv_call_targets targets = { 0 };
	conv_vector_for_each(line, &node->lines) {
		write_location(file, depth, line->location);
		conv_buffer_append_decimal(file, line->count);
		if (!conv_targets_in_file_order(line, &targets))
			file->failed = true;
		conv_vector_for_each(target, &targets) {
			conv_buffer_append_text(file, " ");
			write_name_and_count(file, target->name, target->count);
		}
		conv_buffer_append_text(file, "\n");
	}
}

static void write_metadata(struct conv_buffer *file, unsigned int depth, const char *label,
			   uint64_t value)
{
	indent(file, depth);
	conv_buffer_append_text(file, label);
	conv_buffer_append_decimal(file, value);
	conv_buffer_append_text(file, "\n");
}

static void write_body(struct conv_buffer *file, const struct conv_profile *profile,
		       const struct conv_profile_node *node, unsigned int depth)
{
	write_lines(file, node, depth);
	conv_vector_for_each(inlinee, &node->inlinees) {
		write_location(file, depth, (*inlinee)->call_site);
		write_name_and_count(file, (*inlinee)->name, (*inlinee)->total);
		conv_buffer_append_text(file, "\n");
		write_body(file, profile, *inlinee, depth + 1);
	}
	if (profile->probe_based)
		write_metadata(file, depth, "!CFGChecksum: ", node->checksum);
	if (node->attributes != 0)
		write_metadata(file, depth, "!Attributes: ", node->attributes);
}

/* The format has no quoting, so such a name would be read back as more lines. */
static struct conv_error *check_names(const struct conv_profile *profile)
{
	conv_vector_for_each(name, &profile->names.all) {
		if (strchr(*name, '\n'))
			return conv_error_create(
				CONV_UNSUPPORTED,
				"the function name \"%s\" has a line break, which a text "
				"profile cannot hold; use {format} extbinary",
				*name);
	}
	return NULL;
}

struct conv_error *conv_write_text(const struct conv_profile *profile,
				   const struct conv_write_options *options,
				   struct conv_buffer *file)
{
	(void)options;
	CONV_TRY(check_names(profile));
	CONV_AUTO_VECTOR struct conv_profile_nodes functions = { 0 };
	CONV_TRY(conv_functions_in_file_order(profile, &functions));
	conv_vector_for_each(function, &functions) {
		write_name_and_count(file, (*function)->name, (*function)->total);
		conv_buffer_append_text(file, ":");
		conv_buffer_append_decimal(file, (*function)->head_count);
		conv_buffer_append_text(file, "\n");
		write_body(file, profile, *function, 1);
	}
	return conv_buffer_status(file);
}

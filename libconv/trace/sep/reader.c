/* Intel SEP and VTune sample files. */
#include "trace/reader.h"

static bool sep_recognises(struct conv_cursor head)
{
	return head.left >= 8 && memcmp(head.next, "Sample", 6) == 0 && head.next[7] == ' ';
}

static struct conv_error *sep_open(struct conv_trace *trace)
{
	return conv_error_create(CONV_UNSUPPORTED, "%s: is a SEP trace, which cannot be read",
				 trace->info.name);
}

const struct conv_reader conv_sep_reader = {
	.format = "SEP trace",
	.recognises = sep_recognises,
	.open = sep_open,
};

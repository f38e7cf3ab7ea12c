/* Any recording as perf script text. */
#ifndef CONV_OUTPUT_SCRIPT_H
#define CONV_OUTPUT_SCRIPT_H

#include "base/host/output.h"
#include "count/recording.h"
#include "selection/selection.h"

static inline struct conv_error *conv_write_if_due(struct conv_output *output,
						   struct conv_buffer *text)
{
	enum {
		PIECE_SIZE = 64 << 10
	};
	bool is_due = text->failed || text->bytes.count >= PIECE_SIZE;
	return is_due ? conv_output_write(output, text) : NULL;
}

/*
 * Writes, in the order of time, all task and mapping events and the samples that pass the filter.
 */
struct conv_error *conv_write_script(struct conv_stream **stream,
				     const struct conv_read_options *options,
				     struct conv_output *output);

/*
 * Writes the selected samples as if one process had run the binary at its link addresses.
 * `selection` comes from the counts of the same recording, read with the same options.
 */
struct conv_error *conv_write_rebased_script(struct conv_stream **stream,
					     const struct conv_read_options *options,
					     const struct conv_image *image,
					     const struct conv_selection *selection,
					     struct conv_output *output);

#endif

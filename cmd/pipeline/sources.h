/* The inputs of count, emit and convert, of whichever kinds, added up. */
#ifndef CMD_PIPELINE_SOURCES_H
#define CMD_PIPELINE_SOURCES_H

#include "common/counting.h"
#include "export/text_counts.h"
#include "pipeline/input.h"

struct sources {
	struct text_list *inputs;     /* freed with the sources */
	struct count_request *count;  /* NULL if recordings are not taken */
	struct text_list text_counts; /* the last of `inputs`, once they are completed */
	bool uses_offsets;
	struct conv_text_counts_options text_options; /* how their binaries are found */
	const struct conv_progress *progress;
};

/* Their values are a struct sources. */
extern const struct option_spec text_counts_options[];

static inline struct sources sources_of(struct text_list *inputs, struct count_request *count)
{
	return (struct sources){ .inputs = inputs, .count = count, .uses_offsets = true };
}

void sources_deinit(struct sources *sources);

/* Completes the count request too. */
enum exit_status complete_sources(const char *verb, struct sources *sources,
				  const struct run_request *run);

/* Adds one open input, of any kind, to a set. The sources must take recordings. */
struct conv_error *add_source(const struct sources *sources, struct input *input,
			      struct conv_resolver *binaries, struct conv_count_set *counts);

/* Fills an empty set and sorts it. */
struct conv_error *add_sources(const struct sources *sources, struct conv_resolver *binaries,
			       struct conv_count_set *counts);

#endif

/* Counting the recordings that a command names. */
#ifndef CMD_COUNTING_H
#define CMD_COUNTING_H

#include "collect/collect.h"
#include "common/options.h"

/* Fails if they hold no sample. */
struct conv_error *count_recordings(const struct text_list *inputs,
				    const struct conv_collect_options *options,
				    struct conv_count_set *counts);

#endif

/* Whether a profile is to have calling contexts, and what that does to the account of samples. */
#ifndef CONV_EMIT_CALL_STACKS_H
#define CONV_EMIT_CALL_STACKS_H

#include "emit/emit.h"

/* They are used if nearly all of the kept samples have one. The others are then dropped. */
struct conv_error *conv_choose_call_stacks(const struct conv_counts *counts,
					   const struct conv_image *image,
					   const struct conv_select_options *options,
					   struct conv_emit_summary *summary, bool *ret);

/* Drops the samples that the summary's build report calls unreliable. Fails if none is left. */
struct conv_error *conv_account_for_unwinding(struct conv_emit_summary *summary);

#endif

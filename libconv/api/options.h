/* From the public options to a session's. */
#ifndef CONV_API_OPTIONS_H
#define CONV_API_OPTIONS_H

#include <conv/converter.h>

#include "session/session.h"

/* Copies a struct that begins with its size, and which may come from another release's header. */
struct conv_error *conv_copy_sized(void *copy, size_t size, const void *given);

/* Begins the session, and adds the binaries. */
struct conv_error *conv_begin_with_options(struct conv_session *session,
					   const struct conv_converter_options *options);

struct conv_error *conv_apply_output_options(struct conv_session *session,
					     const struct conv_output_options *options,
					     struct conv_outputs *outputs);

#endif

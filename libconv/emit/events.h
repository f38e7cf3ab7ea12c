/* Chooses the events of a profile. Different events are never added up unasked. */
#ifndef CONV_EMIT_EVENTS_H
#define CONV_EMIT_EVENTS_H

#include "emit/selection.h"

/* Sets `uses_event`, given the matches. Fails with a list of the events if the user must choose. */
struct conv_error *conv_choose_events(struct conv_selection *selection,
				      const struct conv_select_options *options);

#endif

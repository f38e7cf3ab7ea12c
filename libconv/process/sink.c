#include "process/sink.h"

struct conv_error *conv_sink_branch(const struct conv_sample_sink *sink, void **contexts,
				    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		contexts[i] = i == 0 ? sink->context : sink->branch(sink->context);
		if (!contexts[i])
			return conv_error_no_memory();
	}
	return NULL;
}

struct conv_error *conv_sink_join(const struct conv_sample_sink *sink, void **contexts,
				  size_t count)
{
	struct conv_error *error = NULL;
	for (size_t i = 1; i < count && contexts[i]; i++)
		error = conv_first_error(error, sink->join(sink->context, contexts[i]));
	return error;
}

/* Takes a sample with a call stack to each module that its branches touch. */
#ifndef CONV_COUNT_CALL_STACKS_H
#define CONV_COUNT_CALL_STACKS_H

#include "counts/set.h"
#include "process/tree.h"

struct conv_stack_scratch CONV_VECTOR_OF(uint32_t);

/* Whether it has a frame, besides the marks of privilege. */
bool conv_sample_has_call_stack(const struct conv_sample *sample);

/*
 * The sample as `module` sees it, without its weight. It lives until `scratch` is used again. False
 * if out of memory.
 */
bool conv_project_sample(const struct conv_sample *sample, const struct conv_view *view,
			 const struct conv_module *module, struct conv_stack_scratch *scratch,
			 struct conv_stack_sample *ret);

#endif

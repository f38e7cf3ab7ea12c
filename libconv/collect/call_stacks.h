/* Takes a sample with a call stack to each module that its branches touch. */
#ifndef CONV_COLLECT_CALL_STACKS_H
#define CONV_COLLECT_CALL_STACKS_H

#include "counts/set.h"
#include "counts/unwind.h"
#include "process/tree.h"

/* What becomes of one module's call stacks. */
struct conv_stack_plan {
	bool is_wanted;
	struct conv_code_guide *guide; /* without one, samples are kept whole */
};

struct conv_stack_planner {
	/* Asked once per module and thread, perhaps at the same time. */
	struct conv_error *(*plan)(void *context, const struct conv_module_identity *module,
				   enum conv_offset_kind kind, struct conv_stack_plan *ret);
	void *context;
};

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

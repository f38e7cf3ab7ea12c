/* The part of an overview that is about generated code. */
#ifndef CMD_INSPECT_JIT_H
#define CMD_INSPECT_JIT_H

#include "common/json.h"
#include "count/overview.h"

static inline bool has_generated_code(const struct conv_jit_share *share)
{
	return share->samples > 0 || share->mappings > 0 || share->regions > 0;
}

/* Prints nothing if no sample is in generated code. */
struct conv_error *print_jit(const struct conv_overview *overview, bool lists_all);

/* NULL if out of memory. */
json_t *jit_as_json(const struct conv_overview *overview);

#endif

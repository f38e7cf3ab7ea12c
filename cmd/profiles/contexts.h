/* llvm-profgen's options for profiles with pseudo probes or calling contexts. */
#ifndef CMD_PROFILES_CONTEXTS_H
#define CMD_PROFILES_CONTEXTS_H

#include "common/options.h"
#include "session/session.h"

/* Their values are a struct conv_build_options. */
extern const struct option_spec context_options[];

/* `obstacle` is the option that rules out calling contexts, or NULL. */
enum exit_status check_context_options(const char *verb, const struct conv_build_options *build,
				       const char *obstacle);

#endif

/* llvm-profgen's options for profiles with pseudo probes or calling contexts. */
#ifndef CMD_PROFILES_CONTEXTS_H
#define CMD_PROFILES_CONTEXTS_H

#include "build/build.h"
#include "common/options.h"

/* Their values are a struct conv_build_options. */
extern const struct option_spec context_options[];

#endif

/* hwpgo in the place of a compiler, during a build that `optimize` runs. */
#ifndef CMD_OPTIMIZE_WRAPPER_H
#define CMD_OPTIMIZE_WRAPPER_H

#include "common/messages.h"

/* What `optimize` tells it. Without either profile, the build is the one to be recorded. */
#define LEDGER_VARIABLE "HWPGO_LEDGER"
#define LLVM_PROFILE_VARIABLE "HWPGO_LLVM_PROFILE"
#define GCC_PROFILE_VARIABLE "HWPGO_GCC_PROFILE"
#define RELOCATIONS_VARIABLE "HWPGO_KEEP_RELOCATIONS"

/* `arguments` are the tool's file, and then its own argv. It ends as the tool does. */
enum exit_status run_wrapper(char **arguments);

#endif

/* Which perf map and which jitdump file belong to a process. */
#ifndef CONV_JIT_SOURCES_H
#define CONV_JIT_SOURCES_H

#include "jit/account.h"

/* Gives each file in the options to its process. Fails if a file or the folder cannot be opened. */
struct conv_error *conv_jit_assign_given_files(struct conv_jit_account *account,
					       const struct conv_tree *tree);

/* Sets the path of the process's source, if it has none yet and a file is in the usual place. */
struct conv_error *conv_jit_find_source(struct conv_jit_account *account,
					const struct conv_process *process,
					enum conv_jit_format format, const struct conv_log *log);

#endif

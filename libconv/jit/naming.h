/* Names each hit from the files of its process or, failing that, of those it was forked from. */
#ifndef CONV_JIT_NAMING_H
#define CONV_JIT_NAMING_H

#include "jit/account.h"

/* Uses up the hits, and fills the account's sources and functions. */
struct conv_error *conv_jit_name_hits(struct conv_jit_account *account, struct conv_tree *tree,
				      const struct conv_log *log);

#endif

/* Has a compiler say, apart from its messages, where it applied the profile. */
#ifndef CMD_OPTIMIZE_REMARKS_H
#define CMD_OPTIMIZE_REMARKS_H

#include <limits.h>

#include "common/words.h"
#include "optimize/tools.h"

/* Zero it and set the members above the gap. */
struct remarks {
	enum tool compiler;
	const struct words *sources;

	/* A file would be overwritten for each source, so these two write to a pipe. */
	int reader;
	int writer;
	char folder[PATH_MAX]; /* rustc's */
};

void remarks_deinit(struct remarks *remarks);

/* `beside` is a file next to which a folder may be made. */
struct conv_error *remarks_ask(struct remarks *remarks, const char *beside, struct words *flags);

/* Call it once the compiler has been started, and rustc's once it has ended. */
unsigned remarks_count_sources(struct remarks *remarks);

#endif

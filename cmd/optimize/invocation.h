/* What a compiler's command line asks for. */
#ifndef CMD_OPTIMIZE_INVOCATION_H
#define CMD_OPTIMIZE_INVOCATION_H

#include "common/words.h"

/* Zeroed, it is empty. */
struct invocation {
	bool makes_code; /* and is no question, preprocessing, or probe of a configuring step */
	bool links;	 /* a program or shared library */
	bool optimizes;
	bool has_debug_info; /* enough for a profile */
	bool strips;
	bool ends_options; /* with "--" */
	struct words sources;
	/* The files that it may write. If it does not link, C has one for each source. */
	struct words outputs;
	struct words unstripped; /* for C: its arguments without those that strip */
};

void invocation_deinit(struct invocation *invocation);

/* `arguments` follow the program's name, with response files expanded. */
void read_c_invocation(char *const *arguments, struct invocation *invocation);
void read_rust_invocation(char *const *arguments, struct invocation *invocation);

#endif

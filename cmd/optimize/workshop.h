/* The commands and files of one run of `optimize`. */
#ifndef CMD_OPTIMIZE_WORKSHOP_H
#define CMD_OPTIMIZE_WORKSHOP_H

#include <limits.h>
#include <time.h>

#include "common/child.h"
#include "common/json.h"

struct path {
	char text[PATH_MAX];
};

/* Zero it, set the members above the gap, and open it. */
struct workshop {
	const char *build;
	const char *clean; /* or NULL */
	const char *train;

	/* Outside the project, whose cleaning may remove anything in it. */
	struct path folder;
	struct path output_folder; /* absolute */
	struct path self;	   /* a name by which any process can run hwpgo */
	struct timespec began;
	int log; /* takes the output of every command */
};

struct conv_error *workshop_open(struct workshop *workshop, const char *output_folder);

/* Removes the work folder. */
void workshop_deinit(struct workshop *workshop);

CONV_PRINTF(2) struct path work_path(const struct workshop *workshop, const char *format, ...);
CONV_PRINTF(2) struct path output_path(const struct workshop *workshop, const char *format, ...);

/* Announces a step, to people and to programs. */
void begin_step(const struct workshop *workshop, const char *name, const char *subject);

/* Starts a command line that runs a verb of hwpgo. */
void add_verb(const struct workshop *workshop, const char *verb, struct words *command);

/* Runs it into the log, and fails if it does. */
struct conv_error *run_step(const struct workshop *workshop, const char *role,
			    const struct words *command);

/* Runs a verb that prints JSON, whatever its status. The caller frees the answer. */
struct conv_error *ask_verb(const struct workshop *workshop, const struct words *command,
			    json_t **ret);

/* Replaces `to` at once, with the mode of `from` and the present time. Makes missing folders. */
struct conv_error *copy_file(const char *from, const char *to);

/* Copies a file of the work folder to the output folder, and lists it among the outputs. */
struct conv_error *deliver(const struct workshop *workshop, const char *name);

#endif

/*
 * An output file. It is written aside and renamed into place, so a failure leaves the earlier file
 * as it was. "-", a pipe and a device are written directly.
 */
#ifndef CMD_OUTPUT_H
#define CMD_OUTPUT_H

#include "base/buffer.h"

/* A zeroed output is closed. */
struct output {
	bool is_open;
	int descriptor;
	const char *name;  /* for messages */
	char *destination; /* with links followed; NULL if written directly */
	char *aside;	   /* the temporary name, while the file has one */
};

/* Discards the file unless it was committed. */
void output_deinit(struct output *output);

/* Removes the temporary files of all outputs, from any thread. The process must then exit. */
void output_discard_all(void);

/* Returns an errno value, or 0. Discarding removes the folder too, if it is empty. */
int output_make_folder(const char *path);

/* Opening early finds an unwritable place before the work is done. */
struct conv_error *output_open(struct output *output, const char *path);

/* Fails if `path` and `other` are one file. `role` says what the other is, as in "an input". */
struct conv_error *output_check_distinct(const char *path, const char *other, const char *role);

/* Writes the buffer and empties it. */
struct conv_error *output_write(struct output *output, struct conv_buffer *buffer);

/* Optional: gives up the descriptor while the file waits to be committed. */
struct conv_error *output_close(struct output *output);

struct conv_error *output_commit(struct output *output);

#endif

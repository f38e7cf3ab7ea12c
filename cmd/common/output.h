/*
 * The outputs of a run: those of base/host/output.h, with "-" for standard output, and with a list
 * of the temporary names so that a run that is cut short can remove them.
 */
#ifndef CMD_OUTPUT_H
#define CMD_OUTPUT_H

#include "session/files.h"

/* Discards the file unless it was committed. */
void output_deinit(struct conv_output *output);

/* Removes all temporary files, and the new folders that are empty. A signal handler may call it. */
void output_remove_unfinished(void);

/* The same from any thread, and keeps the others from making more. The process must then exit. */
void output_discard_all(void);

/* Makes the folder and those above it, as far as they are missing. */
struct conv_error *output_make_folder(const char *path);

/* Opening early finds an unwritable place before the work is done. */
struct conv_error *output_open(struct conv_output *output, const char *path);

/* Optional: gives up the descriptor while the file waits to be committed. */
struct conv_error *output_close(struct conv_output *output);

struct conv_error *output_commit(struct conv_output *output);

#endif

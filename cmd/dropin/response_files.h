/* As in LLVM's tools, an argument "@FILE" stands for the words in that file. */
#ifndef CMD_DROPIN_RESPONSE_FILES_H
#define CMD_DROPIN_RESPONSE_FILES_H

#include "base/error.h"
#include "base/strings.h"

/* Zeroed, it is empty. */
struct expanded_arguments {
	CONV_VECTOR(char *) all; /* ends in NULL */
	struct conv_strings words;
};

void expanded_arguments_deinit(struct expanded_arguments *expanded);

/* An argument whose file does not exist stays as it is, since it may be a name itself. */
struct conv_error *expand_response_files(char **arguments, struct expanded_arguments *expanded);

#endif

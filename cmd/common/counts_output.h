/* The counts file that count and merge write. */
#ifndef CMD_COUNTS_OUTPUT_H
#define CMD_COUNTS_OUTPUT_H

#include "common/options.h"
#include "common/output.h"
#include "session/session.h"

struct result {
	const char *path;
	const char *format_name;
	bool replaces_input; /* so it must be on disk before it does */

	/* Ready once it is completed: */
	bool is_text;
	struct conv_output output;
};

/* Their values are a struct result. */
extern const struct option_spec result_options[];

void result_deinit(struct result *result);

/* Opens the file, so that an unwritable place is found early. */
enum exit_status complete_result(const char *verb, struct result *result);

/* Writes the counts, and says what they hold. */
struct conv_error *result_write(struct result *result, struct conv_session *session);

#endif

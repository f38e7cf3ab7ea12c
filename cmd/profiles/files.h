/* The profiles that a command writes. None replaces an earlier file until all are written. */
#ifndef CMD_PROFILES_FILES_H
#define CMD_PROFILES_FILES_H

#include "common/output.h"
#include "profiles/request.h"

struct profile_file {
	struct conv_output output;
	size_t functions;
};

/* Zero it and set the first two members. */
struct profile_files {
	const struct profile_request *request;
	const struct text_list *inputs; /* never to be overwritten */
	CONV_VECTOR(struct profile_file) all;
	struct conv_strings paths; /* numbered like `all` */
	bool is_committed;
};

/* Discards what was not committed, and the folders that were made for it. */
void profile_files_deinit(struct profile_files *files);

/* Opens a file ahead of the work, so that an unwritable place is found early. */
struct conv_error *profile_files_open(struct profile_files *files, const char *path);

struct conv_error *profile_files_write(struct profile_files *files, const char *path,
				       const struct conv_profile *profile);

/* Writes NAME.prof in the output folder, or NAME-2.prof and so on if that is taken. */
struct conv_error *profile_files_write_in_folder(struct profile_files *files, const char *name,
						 const struct conv_profile *profile);

struct conv_error *profile_files_commit(struct profile_files *files);

#endif

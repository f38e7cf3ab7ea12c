/* The files that a conversion writes. None replaces an earlier file until all are written. */
#ifndef CONV_SESSION_FILES_H
#define CONV_SESSION_FILES_H

#include <sys/stat.h>

#include "base/host/output.h"
#include "output/format.h"

/* A file or folder that no output may overwrite. */
struct conv_spared {
	struct stat status;
	const char *role; /* for messages, such as "an input" */
};

struct conv_spared_files CONV_VECTOR_OF(struct conv_spared);

/* For these three, "-" is a standard stream. */
struct conv_error *conv_spare(struct conv_spared_files *spared, const char *path, const char *role);
struct conv_error *conv_check_spared(const struct conv_spared_files *spared, const char *output);
struct conv_error *conv_check_distinct(const char *output, const char *other, const char *role);

/* The steps of base/host/output.h. A program that catches signals wraps them, to know what to
 * remove. */
struct conv_file_steps {
	struct conv_error *(*open)(struct conv_output *output, const char *path);
	struct conv_error *(*close)(struct conv_output *output);
	struct conv_error *(*commit)(struct conv_output *output);
	void (*deinit)(struct conv_output *output);
};

struct conv_output_file {
	struct conv_output output;
	char contents[CONV_CONTENTS_SIZE]; /* as its format gave them */
};

/* Zero it and set the members above the gap. */
struct conv_outputs {
	const struct conv_file_steps *steps;
	const struct conv_spared_files *spared;
	const struct conv_format *format;
	const char *path;
	const char *folder;	 /* which must exist, for a file per binary instead */
	const char *second_path; /* if the format has a second file */
	const char *mispredict_path;

	CONV_VECTOR(struct conv_output_file) files;
	struct conv_strings paths; /* numbered like `files` */
};

/* Discards what was not committed. */
void conv_outputs_deinit(struct conv_outputs *outputs);

/* Opens the named files ahead of the work, so that an unwritable place is found early. */
struct conv_error *conv_outputs_open(struct conv_outputs *outputs);

/* One of those. It is valid until another is added. */
struct conv_output_file *conv_outputs_find(struct conv_outputs *outputs, const char *path);

/* Appends a file such as NAME.prof in the folder, or NAME-2.prof and so on if that is taken. */
struct conv_error *conv_outputs_add(struct conv_outputs *outputs, const char *name,
				    const char *suffix);

struct conv_error *conv_outputs_write(struct conv_outputs *outputs, struct conv_output_file *file,
				      struct conv_format_file *formatted);

struct conv_error *conv_outputs_commit(struct conv_outputs *outputs);

#endif

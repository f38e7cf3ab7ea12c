/* Looking into the folders that recorders write. */
#ifndef CONV_TRACE_FOLDER_H
#define CONV_TRACE_FOLDER_H

#include <sys/stat.h>

#include "base/error.h"
#include "base/strings.h"

/* Adds to `paths` those of the folder's entries whose names `accept` takes, in no order. */
struct conv_error *conv_folder_list(const char *folder, bool (*accept)(const char *name),
				    struct conv_strings *paths);

bool conv_path_is_file(const char *path);
bool conv_path_is_folder(const char *path);

/* Whether `name` is "data." and a number, as both perf and VTune name the parts of a result. */
bool conv_is_part_name(const char *name);

bool conv_is_sep_trace_name(const char *name);

/* Whether `path` is that file, or is a part of the recording in that folder. */
bool conv_input_includes(const struct stat *input, const char *path);

#endif

/* VTune's result folders, which keep their traces in data.0. */
#ifndef CONV_TRACE_SEP_RESULT_H
#define CONV_TRACE_SEP_RESULT_H

#include "base/buffer.h"

/* Appends the path of the folder's trace, if it has one. Several are an error that names them. */
struct conv_error *conv_sep_find_in_folder(const char *folder, struct conv_buffer *path);

/* An error if `path` is named like a .tb5 trace. No magic number is known for those. */
struct conv_error *conv_sep_refuse_tb5(const char *path);

#endif

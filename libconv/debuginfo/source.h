/* The names of source files. Profiles hold none, so only reports ask for them. */
#ifndef CONV_DEBUGINFO_SOURCE_H
#define CONV_DEBUGINFO_SOURCE_H

#include "base/buffer.h"
#include "debuginfo/debuginfo.h"

/*
 * Both replace the contents of `path`, which is left empty if the debug info does not say.
 * The first gives the file that defines the function at `depth` of the address's inline stack.
 */
struct conv_error *conv_debuginfo_function_file(struct conv_debuginfo *debuginfo,
						uint64_t link_addr, size_t depth,
						struct conv_buffer *path);
struct conv_error *conv_debuginfo_line_file(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					    struct conv_buffer *path);

#endif

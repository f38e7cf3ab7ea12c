/*
 * What a binary's DWARF says about its code. A compilation unit is read when an address in it is
 * first asked about. A handle serves one thread, and what it returns lives as long as it does.
 *
 * A unit that turns out to be damaged is given up with a warning: its code is then in no function.
 */
#ifndef CONV_BINARY_DEBUGINFO_DEBUGINFO_H
#define CONV_BINARY_DEBUGINFO_DEBUGINFO_H

#include "base/progress.h"
#include "binary/image/producer.h"

struct conv_debuginfo;

/* One level of an inline stack. */
struct conv_frame {
	const char *function;
	uint32_t declaration_line;
	uint32_t line;
	uint32_t discriminator; /* as the compiler encoded it */
};

struct conv_frames CONV_VECTOR_OF(struct conv_frame);

/* One stretch of a function's code. */
struct conv_function_range {
	uint64_t start;
	uint64_t end; /* exclusive */
	struct conv_function *function;
	/* Of the subprogram that lists it: */
	uint64_t entry;	  /* the start of the range by which it is entered */
	const char *name; /* the function's, but a coroutine's part keeps its suffix */
	struct conv_producer producer;
};

struct conv_function_ranges CONV_VECTOR_OF(struct conv_function_range);

/* All subprograms of one name: the compiler looks profiles up by name alone. */
struct conv_function {
	const char *name;
	size_t number;			    /* from 0, in the order found */
	struct conv_function_ranges ranges; /* of the units read so far */
};

struct conv_functions CONV_VECTOR_OF(struct conv_function *);

/* A function's range, or the space between two. Stretches do not overlap. */
struct conv_stretch {
	uint64_t start;
	uint64_t end;
	bool is_compiled;    /* a function's, and not written in assembly */
	uint64_t first_insn; /* of that range; below `start` if another unit claims its beginning */
};

struct conv_debuginfo_options {
	size_t thread_count; /* 0 for one per CPU */
	const struct conv_log *log;
	const struct conv_progress *progress;
	/* Where there is no DWARF, or none at all, symbols give functions, though no frames. */
	bool takes_symbols;
	bool infers_declaration_lines; /* for frames whose function has none, as gcc's lambdas */
};

/*
 * `image`, and what the options point to, must outlive the handle. Fails with CONV_NO_DEBUG_INFO if
 * there is no DWARF. The short form uses every CPU and shows no progress.
 */
struct conv_error *conv_debuginfo_open_with(const struct conv_image *image,
					    struct conv_debuginfo_options options,
					    struct conv_debuginfo **ret);
struct conv_error *conv_debuginfo_open(const struct conv_image *image, const struct conv_log *log,
				       struct conv_debuginfo **ret);
void conv_debuginfo_destroy(struct conv_debuginfo *debuginfo);

/* Fails if one of the files has changed since it was opened, which voids all answers. */
struct conv_error *conv_debuginfo_check_unchanged(const struct conv_debuginfo *debuginfo);

/* The error to give for an empty result if units were lost to damage, or else NULL. */
struct conv_error *conv_debuginfo_blame_damage(const struct conv_debuginfo *debuginfo);

/* Does the bulk of the reading for these addresses on several threads. It only saves time. */
struct conv_error *conv_debuginfo_read_ahead(struct conv_debuginfo *debuginfo,
					     const uint64_t *link_addrs, size_t count);

/* The same, and it finds any damage that concerns them. */
struct conv_error *conv_debuginfo_prepare(struct conv_debuginfo *debuginfo,
					  const uint64_t *link_addrs, size_t count);

/* Replaces `frames` by the inline stack, outermost first. It is empty outside any function. */
struct conv_error *conv_debuginfo_frames(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					 struct conv_frames *frames);

/* The same, and an address above, up to which the stack stays as it is. */
struct conv_error *conv_debuginfo_frames_until(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					       struct conv_frames *frames, uint64_t *end);

/* Gives NULL outside any function. Of ranges that share a start, the first in the file counts. */
struct conv_error *conv_debuginfo_range_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					   const struct conv_function_range **ret);

/* The source file that was compiled to the code, as the compiler was given it. NULL if unknown. */
struct conv_error *conv_debuginfo_unit_name(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					    const char **ret);

/* Whether the compiler can have made that symbol for the range, rather than a later tool. */
bool conv_symbol_fits(const char *symbol, const struct conv_function_range *range);

/* The first such symbol at the range's start, or NULL. */
const struct conv_symbol *conv_fitting_symbol(const struct conv_image *image,
					      const struct conv_function_range *range);

/* The stretch that holds the address. It needs no .dwo file, and never changes. */
struct conv_error *conv_debuginfo_stretch_at(struct conv_debuginfo *debuginfo, uint64_t link_addr,
					     struct conv_stretch *ret);

/* Reads the units that may hold more ranges of these functions. */
struct conv_error *conv_debuginfo_complete(struct conv_debuginfo *debuginfo,
					   const struct conv_functions *functions);

/* Reads every unit, and gives every function that has code. One of a lost unit has no ranges. */
struct conv_error *conv_debuginfo_all_functions(struct conv_debuginfo *debuginfo,
						const struct conv_functions **ret);

#endif

/* The one way from a recorded module to an opened binary, with its debug info and code. */
#ifndef CONV_BINARY_RESOLVER_H
#define CONV_BINARY_RESOLVER_H

#include "binary/code/disassembler.h"
#include "binary/image/search.h"
#include "binary/match.h"

struct conv_images CONV_VECTOR_OF(struct conv_image *);

/* What can be said of a module before its counts are known. */
struct conv_resolution {
	bool is_wanted;			/* a profile may be made of it */
	const struct conv_image *image; /* NULL if there is none on this machine */
	bool is_guess;			/* only the counts can show whether the module holds it */
	struct conv_shift shift;	/* from the module's offsets to the image's */
};

/* Zero it and set the members above the gap. */
struct conv_resolver {
	pthread_mutex_t lock;
	struct conv_search search;
	struct conv_match_options match;
	bool takes_all_modules;
	bool ignores_probes;

	struct conv_images named;
	struct conv_images found;
	CONV_VECTOR(struct conv_disassembly *) disassemblies;
	CONV_VECTOR(struct conv_resolution) resolutions;
	struct conv_strings keys; /* numbered like `resolutions` */
};

void conv_resolver_deinit(struct conv_resolver *resolver);

/* Each image holds a descriptor. This ends the life of all that was given out, but for `named`. */
void conv_resolver_release(struct conv_resolver *resolver);

/* Appends to `named`. Debug info that is missing is no failure yet. */
struct conv_error *conv_resolver_add(struct conv_resolver *resolver, const char *path,
				     bool wants_debug_info);

/* Opens a module's own file, whichever binaries are named, or says where it looked. */
struct conv_error *conv_resolver_open(struct conv_resolver *resolver,
				      const struct conv_module_identity *module,
				      bool wants_debug_info, const struct conv_image **ret);

/* Threads may call these two at once. They remember their answers, and fail only for memory. */
struct conv_error *conv_resolve(struct conv_resolver *resolver,
				const struct conv_module_identity *module,
				enum conv_offset_kind kind, struct conv_resolution *ret);
struct conv_error *conv_resolver_disassemble(struct conv_resolver *resolver,
					     const struct conv_image *image,
					     enum conv_offset_kind kind,
					     struct conv_disassembler **ret);

#endif

/* Every format that a conversion writes. A new one is a file, declared here, and a row. */
#ifndef CONV_OUTPUT_FORMAT_H
#define CONV_OUTPUT_FORMAT_H

#include "layout/clusters.h"
#include "output/emit.h"
#include "profile/write.h"

enum {
	CONV_FORMATS_MAX = 16,
	CONV_FORMAT_FILES_MAX = 2,
	CONV_CONTENTS_SIZE = 96,
};

struct conv_format_options {
	struct conv_write_options profile;
	/* What the addresses of an unsymbolized profile count from. */
	enum conv_choice uses_offsets;
	bool starts_at_first_segment;
	/* The releases of BOLT that may have to read the text, or 0 if they are unknown. */
	unsigned oldest_bolt;
	unsigned newest_bolt;
	bool orders_sections; /* for gold, and not symbols */
	struct conv_cluster_options clusters;
	bool names_every_source; /* of a cluster's function, and not only where namesakes need it */
};

/* Sets `orders_sections`. NULL is for the default. */
struct conv_error *conv_choose_linker(const char *linker, struct conv_format_options *options);

struct conv_format_file {
	struct conv_buffer bytes;
	char contents[CONV_CONTENTS_SIZE]; /* for people, such as "functions: 12," */
};

/* Fills a zeroed file, or two if its row has a `second_file`. It may reorder the flow. */
typedef struct conv_error *conv_branch_writer(struct conv_binary_flow *binary,
					      const struct conv_format_options *options,
					      struct conv_format_file *files);

conv_branch_writer conv_write_unsymbolized;
conv_branch_writer conv_write_bolt;
conv_branch_writer conv_write_symbol_order;
conv_branch_writer conv_write_propeller;

struct conv_format {
	const char *name;
	const char *remark;	 /* follows the name in help; may be NULL */
	const char *option;	 /* as markup, if one chooses it instead of its name */
	const char *second_file; /* the name of the option that says where that goes, or NULL */
	/* Those of its files in a folder. NULL if it cannot be written for several binaries. */
	const char *suffixes[CONV_FORMAT_FILES_MAX];
	const char *own_option; /* as markup, if one goes with this format alone */
	bool is_text;
	bool is_llvm;	   /* a sample profile for clang, which may also be of mispredictions */
	bool has_sections; /* it honours conv_write_options, and stores the symbol list */
	bool ignores_flow; /* it writes the branches that were counted, whether they fit or not */
	bool takes_addresses; /* in place of branches, where it takes those */

	/* It has one of the two. Branches are those of one binary, and need no debug info. */
	conv_profile_writer *write_profile;
	conv_branch_writer *write_branches;

	/* How its profile must be built. */
	bool ignores_call_stacks;
	bool ignores_probes;
	bool follows_gcc;
};

/* Ends in a row without a name. The first is the default. */
extern const struct conv_format conv_formats[];

/* The default if `name` is NULL, and NULL if there is none of that name. */
const struct conv_format *conv_format_named(const char *name);

/* Fails unless `option`, which some row has as its own, is that of this format. */
struct conv_error *conv_format_check_option(const struct conv_format *format, const char *option);

/* Has the options give what the format needs. */
void conv_format_adjust(const struct conv_format *format, struct conv_emit_options *options);

struct conv_format_list {
	char text[512];
};

/* The names, with those separators. */
struct conv_format_list conv_format_list(const char *between, const char *before_last,
					 bool has_remarks);

#endif

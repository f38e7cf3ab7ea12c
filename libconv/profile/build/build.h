/* Counts to a profile. */
#ifndef CONV_PROFILE_BUILD_BUILD_H
#define CONV_PROFILE_BUILD_BUILD_H

#include "base/progress.h"
#include "binary/debuginfo/detail.h"
#include "binary/image/image.h"
#include "counts/counts.h"
#include "profile/context/options.h"
#include "profile/trim.h"

/* Which counts a profile is made from. */
enum conv_evidence {
	CONV_FROM_BRANCHES,
	CONV_FROM_ADDRESSES,  /* how often code ran is estimated from the hits */
	CONV_FROM_LEADING_IP, /* the hits themselves, as for mispredictions */
};

struct conv_build_options {
	enum conv_evidence evidence;
	uint64_t mean_period;  /* what the hits were multiplied by, or 0 */
	bool uses_call_stacks; /* for a context-sensitive profile; needs branches */
	bool ignores_probes;
	bool is_for_gcc;       /* goes by lines; excludes call stacks */
	uint32_t gcov_version; /* 0 for the one that the binary's compiler reads */
	struct conv_context_options contexts;
	bool symbol_list;	 /* list every function of the binary in the profile */
	bool zero_all_functions; /* give unsampled functions zero counts too */
	bool assumes_flow_sensitive;
	bool recounts_totals; /* as sums of line counts */
	bool trims_cold;
	struct conv_threshold cold;
	size_t thread_count; /* 0 for one per CPU */
	const struct conv_log *log;
	const struct conv_progress *progress;
};

enum {
	CONV_SYMBOLS_NAMED = 5,
	CONV_SYMBOL_NAME_SIZE = 256
};

struct conv_symbol_share {
	char name[CONV_SYMBOL_NAME_SIZE]; /* cut to fit, so that it can outlive the binary */
	uint64_t count;
};

/* Of the ranges or hits that fit the code. */
struct conv_coverage {
	uint64_t by_detail[CONV_DETAIL_COUNT]; /* of those in code with any debug info */
	/* For advice: who compiled most of each of those, and who the binary as a whole. */
	enum conv_producer_kind compilers[CONV_DETAIL_COUNT];
	enum conv_producer_kind likely_compiler;

	uint64_t over_unknown_bytes; /* kept, though the decoder failed there */
	uint64_t unknown_link_addr;  /* one such place */

	uint64_t without_debug_info; /* left out: in no function, or with bare line tables */
	size_t symbol_count;	     /* that those lie in */
	struct conv_symbol_share symbols[CONV_SYMBOLS_NAMED]; /* the hottest of them */
};

/* The records that recur, though the code cannot have made them. */
struct conv_recurring {
	uint64_t misplaced;  /* ranges and hits that are not at an instruction */
	uint64_t impossible; /* branches that the instruction at their source cannot take */
	uint64_t crossing;   /* ranges with a call, return or jump inside */
};

/* Where the counts went. Every figure is weighted by its counts. */
struct conv_build_report {
	uint64_t branches; /* that land on an instruction of the binary */
	uint64_t ranges;   /* that have both ends in the binary, and neither in its PLT */
	/* The part of `ranges` that was left out, by reason: */
	uint64_t ranges_backward;
	uint64_t ranges_off_instruction; /* an end is in the middle of an instruction */
	uint64_t ranges_across_jump;	 /* a call, return or jump lies inside */
	uint64_t ranges_outside_code;	 /* an end is where the file has no code */

	uint64_t hits; /* in the binary; filled instead of the above if the profile uses them */
	/* The part of `hits` that was left out, by reason: */
	uint64_t hits_in_stubs;
	uint64_t hits_off_instruction;
	/* Kept by an estimate, though not at an instruction's start. Many suggest another build. */
	uint64_t hits_inside_instruction;

	/* Of the ranges or hits that fit the code, those that a layout has no place for: */
	uint64_t without_symbol;
	uint64_t with_odd_name; /* one that the file has no way to spell */
	uint64_t without_address_map;
	uint64_t in_namesakes; /* functions that their names do not tell apart */

	struct conv_recurring recurring;
	bool code_is_patched; /* as it runs, as a kernel's is */
	struct conv_coverage coverage;

	bool used_probes;
	double percent_without_probes; /* of the counts that fit the code; they were left out */
	bool contexts_are_nested;
	uint64_t contexts;		 /* before any were merged; 0 without call stacks */
	uint64_t call_stacks_unreliable; /* in samples, which were left out */
};

/* Whether the profile will go by pseudo probes. Debug info must then be opened to take symbols. */
bool conv_build_uses_probes(const struct conv_image *image,
			    const struct conv_build_options *options);

/*
 * Adds the counts of one binary to `profile`. `debuginfo` may be NULL, when only the report is
 * filled. The profile may be left empty; the report then says why.
 */
struct conv_error *
conv_build_profile(const struct conv_image *image, struct conv_debuginfo *debuginfo,
		   const struct conv_counts *counts, const struct conv_build_options *options,
		   struct conv_profile *profile, struct conv_build_report *report);

#endif

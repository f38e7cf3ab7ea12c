/* Which function of the new build each of the old one has become. */
#ifndef CONV_PROFILE_REBASE_PAIRING_H
#define CONV_PROFILE_REBASE_PAIRING_H

#include "profile/rebase/lines.h"

/* Zero it, read both releases, and set the members above the gap. */
struct conv_pairing {
	struct conv_release old;
	struct conv_release new;
	const struct conv_progress *progress;

	CONV_VECTOR(struct conv_release_function *) paired; /* old ones, as they were found */
	CONV_VECTOR(struct conv_line_map *) maps;
	bool trusts_numbers; /* of lambdas, which an edit can pass on to others */
	struct conv_table map_by_pair;
	struct conv_arena arena;
};

void conv_pairing_deinit(struct conv_pairing *pairing);

/* Gives functions their partners, one to one. A function that could be either of two gets none. */
struct conv_error *conv_pair_functions(struct conv_pairing *pairing);

/* For any two functions. It is made once, and lives as long as the pairing. */
struct conv_error *conv_pairing_map(struct conv_pairing *pairing,
				    const struct conv_release_function *old,
				    const struct conv_release_function *new,
				    const struct conv_line_map **ret);

/* That of the function's probes, or 0 if it has none. */
uint64_t conv_release_checksum(const struct conv_release_function *function);

#endif

/* Copies a profile along the pairs of functions and their lines. */
#ifndef CONV_PROFILE_REBASE_CARRY_H
#define CONV_PROFILE_REBASE_CARRY_H

#include "profile/rebase/pairing.h"
#include "profile/rebase/rebase.h"

/* The GUID of a name in the profile, which need not be terminated. */
uint64_t conv_guid_in_profile(const struct conv_profile *profile, const char *name, size_t length);

struct conv_error *conv_carry_profile(struct conv_pairing *pairing,
				      const struct conv_profile *profile, bool keeps_changed_probes,
				      struct conv_profile *rebased,
				      struct conv_rebase_report *report);

#endif

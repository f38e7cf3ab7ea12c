/* Text without mappings may give some of its link addresses a build id. */
#ifndef CONV_EMIT_LINKED_H
#define CONV_EMIT_LINKED_H

#include "emit/match.h"

/*
 * Corrects the verdicts on modules of link addresses. Those with a build id are of that build
 * alone. The rest are the main program's, and so not of a binary whose id is among them.
 */
void conv_match_link_addresses(const struct conv_count_set *set, const struct conv_image *image,
			       enum conv_match *matches);

#endif

/* Weighs the branch stacks of a binary against its sampled addresses. */
#ifndef CONV_SELECTION_EVIDENCE_H
#define CONV_SELECTION_EVIDENCE_H

#include "selection/selection.h"

/* The samples of some modules. Zeroed, it is that of none. */
struct conv_supply {
	uint64_t addresses;
	uint64_t stacks;
	uint64_t ranges;
};

void conv_supply_add(struct conv_supply *supply, const struct conv_module_counts *module);

/* The samples of the binary under the given events, of which there is a flag for each. */
struct conv_supply conv_supply_of(const struct conv_selection *selection, const bool *uses_event);

/* Whether `few` samples would give a thin profile, and `many` a far fuller one. */
bool conv_is_outweighed(uint64_t few, uint64_t many);

/* Whether there are stacks, and the options or the numbers favour them over the addresses. */
bool conv_supply_favours_stacks(struct conv_supply supply,
				const struct conv_select_options *options);

/* How many samples would give line counts, if the profile were made from that evidence. */
uint64_t conv_supply_figure(struct conv_supply supply, enum conv_evidence evidence);

#endif

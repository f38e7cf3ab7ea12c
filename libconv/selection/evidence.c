#include "selection/evidence.h"

enum {
	/* So many stacks of 32 branches give about the counts that `hwpgo check` asks for. */
	SAMPLES_ENOUGH = 500,
	FAR_MORE = 10,
};

void conv_supply_add(struct conv_supply *supply, const struct conv_module_counts *module)
{
	conv_accumulate(&supply->addresses, module->samples.by_address);
	conv_accumulate(&supply->stacks, module->samples.by_branches);
	conv_accumulate(&supply->ranges, conv_table_total(&module->counts.ranges));
	conv_accumulate(&supply->ranges, module->counts.backward_ranges);
}

struct conv_supply conv_supply_of(const struct conv_selection *selection, const bool *uses_event)
{
	struct conv_supply supply = { 0 };
	for (size_t i = 0; i < selection->set->modules.count; i++) {
		const struct conv_module_counts *module = &selection->set->modules.items[i];
		if (uses_event[module->event] && conv_match_is_binary(selection->matches[i]))
			conv_supply_add(&supply, module);
	}
	return supply;
}

bool conv_is_outweighed(uint64_t few, uint64_t many)
{
	return few < SAMPLES_ENOUGH && many > 0 && many >= FAR_MORE * few;
}

uint64_t conv_supply_figure(struct conv_supply supply, enum conv_evidence evidence)
{
	/* Lines are counted between two branches, so a stack of one counts none. */
	return evidence == CONV_FROM_BRANCHES ? CONV_MIN(supply.stacks, supply.ranges)
					      : supply.addresses;
}

bool conv_supply_favours_stacks(struct conv_supply supply,
				const struct conv_select_options *options)
{
	if (supply.stacks == 0 || options->evidence == CONV_FROM_ADDRESSES)
		return false;
	return !conv_may_weigh_evidence(options) ||
	       !conv_is_outweighed(conv_supply_figure(supply, CONV_FROM_BRANCHES),
				   supply.addresses);
}

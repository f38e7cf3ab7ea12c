#include "record/software/burst.h"

static const struct conv_branch *newest_of(const struct conv_burst_sample *sample)
{
	return &sample->branches[CONV_STACK_DEPTH - sample->branch_count];
}

static void end_sample(struct conv_burst *burst, struct conv_lookahead *lookahead,
		       bool with_call_chains)
{
	struct conv_burst_sample *sample = &burst->samples[burst->sample_count];
	sample->runtime_addr = conv_lookahead_position(lookahead);
	sample->call_chain_length =
		with_call_chains ? conv_lookahead_call_chain(lookahead, sample->call_chain,
							     CONV_CALL_CHAIN_MAX)
				 : 0;
	burst->sample_count++;
}

void conv_burst_take(struct conv_burst *burst, struct conv_lookahead *lookahead,
		     bool with_call_chains)
{
	burst->sample_count = 0;
	struct conv_burst_sample *sample = burst->samples;
	sample->branch_count = 0;
	for (unsigned int i = 0; i < CONV_BURST_INSNS; i++) {
		uint64_t from = conv_lookahead_position(lookahead);
		enum conv_step step = conv_lookahead_step(lookahead);
		if (step == CONV_STEP_BLOCKED)
			break;
		if (step == CONV_STEP_PLAIN)
			continue;
		sample->branch_count++;
		sample->branches[CONV_STACK_DEPTH - sample->branch_count] =
			(struct conv_branch){ .from = from,
					      .to = conv_lookahead_position(lookahead) };
		if (sample->branch_count == CONV_STACK_DEPTH) {
			end_sample(burst, lookahead, with_call_chains);
			sample++;
			sample->branch_count = 0;
		}
	}
	if (sample->branch_count > 0)
		end_sample(burst, lookahead, with_call_chains);
}

bool conv_burst_is_mapped(const struct conv_burst *burst,
			  const struct conv_known_mappings *mappings)
{
	const struct conv_known_mapping *mapping = NULL;
	for (size_t i = 0; i < burst->sample_count; i++) {
		const struct conv_burst_sample *sample = &burst->samples[i];
		for (size_t j = 0; j < sample->branch_count; j++) {
			uint64_t target = newest_of(sample)[j].to;
			if (!mapping || target < mapping->start || target >= mapping->end)
				mapping = conv_mappings_find(mappings, target);
			if (!mapping)
				return false;
		}
	}
	return true;
}

void conv_burst_spool(const struct conv_burst *burst, struct conv_event event,
		      struct conv_spool *spool)
{
	uint64_t period = event.sample.period;
	for (size_t i = 0; i < burst->sample_count; i++) {
		const struct conv_burst_sample *sample = &burst->samples[i];
		event.sample = (struct conv_sample){
			.runtime_addr = sample->runtime_addr,
			.period = period,
			.branches = newest_of(sample),
			.branch_count = sample->branch_count,
			.call_chain = sample->call_chain,
			.call_chain_length = sample->call_chain_length,
		};
		conv_spool_add(spool, &event);
	}
}

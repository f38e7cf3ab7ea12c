#include "jit/account.h"

#include "jit/naming.h"
#include "jit/sources.h"

void conv_jit_account_deinit(struct conv_jit_account *account)
{
	conv_vector_for_each(row, &account->processes) {
		conv_vector_deinit(&row->share.functions);
		conv_vector_deinit(&row->hits);
		conv_table_deinit(&row->hit_by_address);
	}
	conv_vector_deinit(&account->processes);
	conv_vector_deinit(&account->total.functions);
	conv_strings_deinit(&account->names);
	conv_arena_deinit(&account->paths);
}

static struct conv_error *add_rows(struct conv_jit_account *account, const struct conv_tree *tree)
{
	const struct conv_jit_options *options = &account->options;
	while (account->processes.count < tree->processes.count) {
		const struct conv_process *parent =
			tree->processes.items[account->processes.count]->parent;
		struct conv_jit_process row = {
			.may_have_dump = options->folder || options->files[CONV_JIT_DUMP].count > 0,
		};
		if (parent)
			row.may_have_dump |= parent->jitdump ||
					     account->processes.items[parent->index].may_have_dump;
		if (!conv_vector_push(&account->processes, row))
			return conv_error_no_memory();
	}
	return NULL;
}

/* Without times, memory follows the number of distinct addresses. */
static bool add_untimed(struct conv_jit_process *row, struct conv_jit_hit hit)
{
	uint64_t position = conv_table_get(&row->hit_by_address, hit.runtime_addr);
	if (position > 0 && row->hits.items[position - 1].follows_exec == hit.follows_exec) {
		conv_accumulate(&row->hits.items[position - 1].samples, hit.samples);
		return true;
	}
	return conv_vector_push(&row->hits, hit) &&
	       conv_table_set(&row->hit_by_address, hit.runtime_addr, row->hits.count);
}

struct conv_error *conv_jit_account_add(struct conv_jit_account *account,
					const struct conv_tree *tree, const struct conv_view *view,
					const struct conv_event *event)
{
	CONV_TRY(add_rows(account, tree));
	const struct conv_process *process = view->process;
	struct conv_jit_process *row = &account->processes.items[process->index];
	conv_accumulate(&row->share.samples, event->sample.repeat);
	struct conv_jit_hit hit = {
		.runtime_addr = event->sample.runtime_addr,
		.time_ns = row->may_have_dump || process->jitdump ? event->sample.time_ns : 0,
		.samples = event->sample.repeat,
		.process = process->index,
		.follows_exec = conv_process_has_execed(process, event->moment),
	};
	bool is_kept = hit.time_ns ? conv_vector_push(&row->hits, hit) : add_untimed(row, hit);
	return is_kept ? NULL : conv_error_no_memory();
}

struct conv_error *conv_jit_account_complete(struct conv_jit_account *account,
					     struct conv_tree *tree, const struct conv_log *log)
{
	CONV_TRY(add_rows(account, tree));
	CONV_TRY(conv_jit_assign_given_files(account, tree));
	CONV_TRY(conv_jit_name_hits(account, tree, log));
	for (size_t i = 0; i < account->processes.count; i++) {
		struct conv_jit_share *share = &account->processes.items[i].share;
		share->mappings = tree->processes.items[i]->generated_regions;
		conv_accumulate(&account->total.samples, share->samples);
		conv_accumulate(&account->total.mappings, share->mappings);
		conv_accumulate(&account->total.regions, share->regions);
	}
	return NULL;
}

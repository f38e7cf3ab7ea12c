#include "profile/build/hits.h"

#include "binary/code/fit.h"

static struct conv_error *place_hit(struct conv_code_map *code, struct conv_table_entry hit,
				    enum conv_evidence evidence, struct conv_runs *hits,
				    struct conv_build_report *report)
{
	uint64_t link_addr;
	bool is_executable = conv_code_map_link_addr(code, (uint32_t)hit.key, &link_addr);
	/* Without mappings, that is all there is to tell other modules' samples by. */
	if (!is_executable && code->offset_kind == CONV_OFFSETS_ARE_LINK_ADDRESSES)
		return NULL;
	conv_accumulate(&report->hits, hit.value);

	const struct conv_code_insn *insn = NULL;
	if (is_executable) {
		const struct conv_code_section *section =
			conv_image_section_at(code->image, link_addr);
		if (section && !conv_code_map_covers(code, link_addr)) {
			conv_accumulate(&report->hits_in_stubs, hit.value);
			return NULL;
		}
		CONV_TRY(conv_code_map_insn_over(code, link_addr, &insn));
	}
	if ((!insn || insn->link_addr != link_addr) && hit.value >= CONV_RECURRING_COUNT)
		conv_accumulate(&report->recurring.misplaced, hit.value);
	if (!insn || (insn->link_addr != link_addr && evidence == CONV_FROM_LEADING_IP)) {
		conv_accumulate(&report->hits_off_instruction, hit.value);
		return NULL;
	}
	if (insn->link_addr != link_addr)
		conv_accumulate(&report->hits_inside_instruction, hit.value);
	struct conv_run run = { insn->link_addr, insn->link_addr + 1, hit.value };
	return conv_vector_push(hits, run) ? NULL : conv_error_no_memory();
}

struct conv_error *conv_place_hits(struct conv_code_map *code, const struct conv_counts *counts,
				   enum conv_evidence evidence, struct conv_runs *hits,
				   struct conv_build_report *report)
{
	CONV_AUTO_VECTOR struct conv_table_entries entries = { 0 };
	if (!conv_table_sorted(&counts->hits, &entries))
		return conv_error_no_memory();
	CONV_TRY(conv_code_map_prepare(code, &entries));
	report->code_is_patched = conv_code_is_kernel(code->image, code->offset_kind);
	conv_vector_for_each(entry, &entries)
		CONV_TRY(place_hit(code, *entry, evidence, hits, report));
	return conv_runs_flatten(hits);
}

#include "profiles/unsymbolized.h"

#include "build/flow.h"
#include "common/summary.h"
#include "export/text_counts.h"
#include "export/text_origin.h"

struct conv_error *write_unsymbolized(struct production *production,
				      const struct conv_count_set *counts, bool uses_offsets)
{
	const struct profile_request *request = production->request;
	const struct conv_image *image = production->resolver.named.items[0];
	struct conv_select_options select = request->binary.options;
	select.keeps_evidence = true;

	CONV_CLEANUP(conv_flow_deinit) struct conv_flow flow = { 0 };
	CONV_CLEANUP(conv_emit_summary_deinit) struct conv_emit_summary summary = { 0 };
	conv_begin_phase(request->build.progress, "checking ranges", conv_image_path(image), 0);
	struct conv_error *error = conv_emit_flow(counts, image, &select, &flow, &summary);
	print_summary(&summary);
	CONV_TRY(error);

	CONV_AUTO_BUFFER struct conv_buffer text = { 0 };
	uint64_t origin = conv_unsymbolized_origin(image, uses_offsets);
	if (uses_offsets && request->starts_at_first_segment)
		CONV_TRY(conv_first_segment_origin(image, &origin));
	CONV_TRY(conv_unsymbolized_write(&flow, origin, &text));
	struct conv_output *output = &production->files.all.items[0].output;
	CONV_TRY(conv_output_write(output, &text));
	CONV_TRY(output_commit(output));
	print_line(stderr, "distinct:  %zu ranges and %zu branches, written to %s", flow.runs.count,
		   flow.branches.count, output->name);
	return NULL;
}

#include "binary.h"

#include "binary/debuginfo/detail.h"
#include "binary/debuginfo/probes.h"
#include "binary/debuginfo/source.h"
#include "binary/image/search.h"
#include "binary/image/unwind_table.h"
#include "binary/insn/insn.h"

/* Sections and functions can claim the same bytes many times over. */
enum {
	STEPS_MAX = 2048
};

struct visit {
	const struct conv_image *image;
	struct conv_debuginfo *debuginfo;
	struct conv_frames frames;
	struct conv_strings paths;
	struct conv_path_finder finder;
	struct conv_table verdicts;
	size_t steps;
};

static void visit_deinit(struct visit *visit)
{
	conv_vector_deinit(&visit->frames);
	conv_path_finder_deinit(&visit->finder);
	conv_strings_deinit(&visit->paths);
	conv_table_deinit(&visit->verdicts);
	conv_debuginfo_destroy(visit->debuginfo);
}

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void decode(const struct conv_image *image)
{
	size_t steps = 0;
	conv_vector_for_each(section, conv_image_code_sections(image)) {
		for (uint64_t done = 0; done < section->size && steps++ < STEPS_MAX;) {
			size_t left = section->size - done;
			struct conv_insn insn = conv_insn_decode(conv_image_machine(image),
								 section->bytes + done, left);
			require(insn.length > 0 && insn.length <= left);
			done += insn.length;
		}
	}
}

static struct conv_error *ask_at(struct visit *visit, uint64_t link_addr, uint64_t *end)
{
	struct conv_debuginfo *debuginfo = visit->debuginfo;
	CONV_TRY(conv_debuginfo_frames_until(debuginfo, link_addr, &visit->frames, end));
	require(*end > link_addr);
	conv_vector_for_each(frame, &visit->frames)
		require(strlen(frame->function) > 0);

	const struct conv_function_range *range;
	CONV_TRY(conv_debuginfo_range_at(debuginfo, link_addr, &range));
	require(!range || (range->start <= link_addr && link_addr < range->end));

	const char *text;
	enum conv_detail detail;
	uint64_t next_row;
	CONV_TRY(conv_find_function_file(&visit->finder, link_addr, 0, &text));
	CONV_TRY(conv_find_line_file(&visit->finder, link_addr, &text));
	CONV_TRY(conv_debuginfo_producer_at(debuginfo, link_addr, &text));
	CONV_TRY(conv_debuginfo_detail_at(debuginfo, link_addr, &visit->verdicts, &detail));
	CONV_TRY(conv_debuginfo_next_row(debuginfo, link_addr, &next_row));
	require(next_row > link_addr);
	return NULL;
}

static struct conv_error *read_lines(struct visit *visit)
{
	conv_vector_for_each(section, conv_image_code_sections(visit->image)) {
		uint64_t link_addr = section->link_addr;
		CONV_TRY(conv_debuginfo_prepare(visit->debuginfo, &link_addr, 1));
		while (link_addr - section->link_addr < section->size && visit->steps++ < STEPS_MAX)
			CONV_TRY(ask_at(visit, link_addr, &link_addr));
	}
	const struct conv_function_range *range;
	uint64_t first = conv_image_code_sections(visit->image)->items[0].link_addr;
	CONV_TRY(conv_debuginfo_range_at(visit->debuginfo, first, &range));
	if (range) {
		struct conv_function *function = range->function;
		CONV_TRY(conv_debuginfo_complete(visit->debuginfo,
						 &(struct conv_functions){ &function, 1, 1 }));
	}
	const struct conv_functions *functions;
	return conv_debuginfo_all_functions(visit->debuginfo, &functions);
}

static struct conv_error *read_probes(struct visit *visit)
{
	CONV_AUTO_VECTOR struct conv_link_addrs starts = { 0 };
	CONV_TRY(conv_image_unwind_starts(visit->image, &starts));
	if (!conv_image_has_probes(visit->image))
		return NULL;

	const struct conv_functions *functions;
	CONV_CLEANUP(conv_probes_deinit) struct conv_probes probes = { 0 };
	CONV_TRY(conv_debuginfo_all_functions(visit->debuginfo, &functions));
	CONV_TRY(conv_probes_read(visit->image, functions, &fuzz_log, &probes));
	conv_vector_for_each(probe, &probes.by_address)
		require(probe->scope < probes.scopes.count);
	conv_vector_for_each(scope, &probes.scopes) {
		require(strlen(scope->function) > 0);
		require(scope->first_probe + scope->probe_count <= probes.by_scope.count);
		require(scope->caller == CONV_NO_PROBE_SCOPE ||
			scope->caller < scope - probes.scopes.items);
	}
	conv_vector_for_each(start, &starts)
		conv_call_probe_at(&probes, *start);

	CONV_CLEANUP(conv_probes_deinit) struct conv_probes listed = { 0 };
	return conv_probes_list_functions(visit->image, &listed);
}

static struct conv_error *read_image(struct conv_image *image, const struct conv_search *search,
				     enum fuzz_subject subject)
{
	CONV_TRY(conv_image_find_debug_info(image, search, "binary"));
	decode(image);

	CONV_CLEANUP(visit_deinit) struct visit visit = { .image = image };
	struct conv_debuginfo_options options = {
		.thread_count = 1,
		.log = &fuzz_log,
		.takes_symbols = subject == FUZZ_PROBES,
		.infers_declaration_lines = true,
	};
	CONV_TRY(conv_debuginfo_open_with(image, options, &visit.debuginfo));
	visit.finder.debuginfo = visit.debuginfo;
	visit.finder.paths = &visit.paths;
	return subject == FUZZ_PROBES ? read_probes(&visit) : read_lines(&visit);
}

void fuzz_read_binary(const char *path, const char *folder, enum fuzz_subject subject)
{
	/* No server is to be asked for made-up build ids. */
	unsetenv("DEBUGINFOD_URLS");
	struct conv_search search = {
		.paths = &folder,
		.path_count = folder != NULL,
		.skips_missing_dwo = true,
		.log = &fuzz_log,
	};
	struct conv_image *image;
	if (!fuzz_succeeded(conv_image_open(path, &image)))
		return;
	fuzz_succeeded(read_image(image, &search, subject));
	conv_image_destroy(image);
}

#include "common/summary.h"

#include <inttypes.h>

#include "common/messages.h"

enum {
	MODULES_LISTED = 20
};

static void print_loss(uint64_t part, uint64_t whole, const char *what)
{
	if (part > 0)
		print_share(stderr, part, whole, what);
}

static void print_samples(const struct conv_emit_summary *summary)
{
	print_line(stderr,
		   "samples:   %" PRIu64 " read, %" PRIu64 " kept (%.1f%%), %" PRIu64 " dropped",
		   summary->read, summary->kept, conv_percent(summary->kept, summary->read),
		   summary->read - summary->kept);
	for (enum conv_drop_reason reason = 0; reason < CONV_DROP_REASON_COUNT; reason++)
		print_loss(summary->dropped[reason], summary->read, conv_drop_reason_text(reason));
}

static void print_other_modules(const struct conv_emit_summary *summary)
{
	size_t count = summary->other_modules.count;
	if (count > 0)
		print_line(stderr, "modules with samples:");
	for (size_t i = 0; i < CONV_MIN(count, (size_t)MODULES_LISTED); i++) {
		const struct conv_module_share *module = &summary->other_modules.items[i];
		print_loss(module->samples, summary->read, module->path);
	}
	if (count > MODULES_LISTED)
		print_line(stderr, "  and %zu more", count - MODULES_LISTED);
}

static void print_ranges(const struct conv_build_report *report)
{
	if (report->branches == 0 && report->ranges == 0)
		return;
	print_line(stderr,
		   "branches:  %" PRIu64 " in the binary, with %" PRIu64 " ranges between them",
		   report->branches, report->ranges);
	print_loss(report->ranges_backward, report->ranges, "ranges dropped: they run backwards");
	print_loss(report->ranges_across_jump, report->ranges,
		   "ranges dropped: they cross a call, return or jump");
	print_loss(report->ranges_off_instruction, report->ranges,
		   "ranges dropped: an end is not at an instruction");
	print_loss(report->ranges_without_debug_info, report->ranges,
		   "ranges dropped: the code has no debug info");
}

static void print_hits(const struct conv_build_report *report)
{
	if (report->hits == 0)
		return;
	print_line(stderr, "addresses: %" PRIu64 " in the binary", report->hits);
	print_loss(report->hits_in_stubs, report->hits, "addresses dropped: in the PLT");
	print_loss(report->hits_off_instruction, report->hits,
		   "addresses that are not at an instruction");
	print_loss(report->hits_without_debug_info, report->hits,
		   "addresses dropped: the code has no debug info");
}

static void print_events(const struct conv_emit_summary *summary)
{
	bool had_choice = summary->dropped[CONV_DROPPED_OTHER_EVENT] > 0;
	conv_vector_for_each(name, &summary->events) {
		if (strcmp(*name, CONV_UNNAMED_EVENT) != 0)
			print_line(stderr, "event:     %s%s", *name,
				   had_choice ? " (chosen; --perf-event picks another)" : "");
	}
}

void print_summary(const struct conv_emit_summary *summary)
{
	if (!summary->is_filled)
		return;
	print_events(summary);
	print_samples(summary);
	if (summary->kept == 0) {
		print_other_modules(summary);
		return;
	}
	print_line(stderr, "processes: %" PRIu64 " ran the binary, of %" PRIu64 " with samples",
		   summary->processes_kept, summary->processes);
	print_ranges(&summary->build);
	print_hits(&summary->build);
}

#include "record/hardware/plan.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	DEFAULT_PERIOD = 1000003,
	BRS_DEPTH = 16,
	/* The highest kernel.perf_event_paranoid at which users may sample their own programs. */
	PARANOIA_MAX = 2,
	/* From here on, a sample has the address of the very branch that was counted. */
	EXACT_PRECISION = 2,
};

#define INTEL_TAKEN "br_inst_retired.near_taken"
#define INTEL_MISSED "br_misp_retired.all_branches"
#define BOTH_CORES(event, modifiers) \
	"cpu_core/" event "/" modifiers ",cpu_atom/" event "/" modifiers
/* AMD's numbers are the same on every Zen, so they work with a perf older than the processor. */
#define AMD_TAKEN "cpu/event=0xc4,name=ex_ret_brn_tkn/u"
#define AMD_MISSED "cpu/event=0xc3,name=ex_ret_brn_misp/u"

/* The first row that fits is used. */
static const struct recipe {
	enum conv_processor processor;
	int precision;
	const char *facility;
	const char *label;
	const char *taken;
	const char *missed;
} recipes[] = {
	{ CONV_PROCESSOR_INTEL, EXACT_PRECISION, "Intel LBR", INTEL_TAKEN ":upp",
	  INTEL_TAKEN ":upp", INTEL_MISSED ":upp" },
	{ CONV_PROCESSOR_INTEL, 0, "Intel LBR", INTEL_TAKEN ":u", INTEL_TAKEN ":u",
	  INTEL_MISSED ":u" },
	{ CONV_PROCESSOR_INTEL_HYBRID, EXACT_PRECISION, "hybrid Intel LBR", INTEL_TAKEN ":upp",
	  BOTH_CORES(INTEL_TAKEN, "upp"), BOTH_CORES(INTEL_MISSED, "upp") },
	{ CONV_PROCESSOR_INTEL_HYBRID, 0, "hybrid Intel LBR", INTEL_TAKEN ":u",
	  BOTH_CORES(INTEL_TAKEN, "u"), BOTH_CORES(INTEL_MISSED, "u") },
	{ CONV_PROCESSOR_AMD, 0, "AMD LBRv2", "ex_ret_brn_tkn:u", AMD_TAKEN, AMD_MISSED },
	/* The kernel allows BRS with no other event. */
	{ CONV_PROCESSOR_AMD_BRS, 0, "AMD BRS", "ex_ret_brn_tkn:u", AMD_TAKEN, NULL },
	/* Arm has no common event for exactly the taken branches; this counts all. */
	{ CONV_PROCESSOR_ARM, 0, "Arm BRBE", "br_retired:u", "br_retired:u",
	  "br_mis_pred_retired:u" },
};

static const struct recipe unknown_recipe = { .facility = "this processor",
					      .missed = "branch-misses:u" };

static const struct recipe *find_recipe(const struct conv_host *host)
{
	for (size_t i = 0; host->has_branch_records && i < CONV_ARRAY_COUNT(recipes); i++) {
		if (recipes[i].processor == host->processor &&
		    recipes[i].precision <= host->max_precision)
			return &recipes[i];
	}
	return &unknown_recipe;
}

static const char *why_no_recipe(const struct conv_host *host)
{
	if (!host->has_counters)
		return "this machine has no performance counters, like most virtual machines";
	if (host->has_branch_records)
		return "this processor's taken-branch event is unknown; name it with --event";
	if (host->processor == CONV_PROCESSOR_ARM)
		return "the kernel offers no branch records; they need BRBE and Linux 6.17, "
		       "outside a virtual machine";
	if (host->processor == CONV_PROCESSOR_AMD || host->processor == CONV_PROCESSOR_AMD_BRS)
		return "the kernel offers no branch records; they need Zen 4 and Linux 6.1, or "
		       "Zen 3 with BRS and CONFIG_PERF_EVENTS_AMD_BRS";
	return "the kernel offers no branch records, as in most virtual machines";
}

struct conv_error *conv_perf_plan_choose(const struct conv_host *host,
					 const struct conv_record_options *options,
					 struct conv_perf_plan *plan)
{
	const struct recipe *recipe = find_recipe(host);
	if (!recipe->taken && !options->event)
		return conv_error_create(CONV_UNSUPPORTED, "%s", why_no_recipe(host));
	if (options->mispredictions && !recipe->missed)
		return conv_error_create(CONV_UNSUPPORTED,
					 "%s cannot sample mispredictions; leave out --mispredicts",
					 recipe->facility);
	uint64_t period = options->period ? options->period : DEFAULT_PERIOD;
	if (recipe->processor == CONV_PROCESSOR_AMD_BRS && period <= BRS_DEPTH)
		return conv_error_create(CONV_UNSUPPORTED, "%s needs a --period above %d",
					 recipe->facility, BRS_DEPTH);

	*plan = (struct conv_perf_plan){
		.facility = recipe->facility,
		.event_label = options->event ? options->event : recipe->label,
		.events = options->event ? options->event : recipe->taken,
		.mispredictions = options->mispredictions ? recipe->missed : NULL,
		.call_chains = options->call_chains,
	};
	snprintf(plan->period, sizeof(plan->period), "%" PRIu64, period);
	return NULL;
}

static void add_option(const char ***next, const char *name, const char *value)
{
	*(*next)++ = name;
	*(*next)++ = value;
}

void conv_perf_plan_command(const struct conv_perf_plan *plan, const char *pids,
			    const char *words[CONV_PERF_WORDS_MAX])
{
	const char **next = words;
	*next++ = "perf";
	*next++ = "record";
	add_option(&next, "-e", plan->events);
	if (plan->mispredictions)
		add_option(&next, "-e", plan->mispredictions);
	add_option(&next, "-j", "any,u");
	add_option(&next, "-c", plan->period);
	if (plan->call_chains)
		add_option(&next, "--call-graph", "fp");
	*next++ = "--all-user";
	*next++ = "--buildid-mmap";
	/* Watching BPF programs takes privileges, and delays perf's exit by up to a second. */
	*next++ = "--no-bpf-event";
	_Static_assert(CONV_PERF_CONTROL_DESCRIPTOR == 3, "the next line spells it out");
	add_option(&next, "--control", "fd:3,3");
	add_option(&next, "-o", "-");
	add_option(&next, "-p", pids);
	*next = NULL;
}

/* perf puts the cause on the line after a bare "Error:", and warnings before it. */
static const char *find_cause(const char *messages)
{
	const char *label = strstr(messages, "Error:");
	const char *cause = label ? label + strlen("Error:") : messages;
	return cause + strspn(cause, " \t\n");
}

static const char *find_known_failure(const char *messages)
{
	static const struct {
		const char *sign;
		const char *clause;
	} known[] = {
		{ "perf: No such file",
		  "perf is not installed; it is in linux-perf or linux-tools" },
		{ "not found for kernel",
		  "perf is not installed for this kernel; it is in linux-tools" },
		{ "unknown option", "perf is too old; install version 5.12 or later" },
		{ "record build id in mmap",
		  "the kernel is too old; Linux 5.12 or later is needed" },
		{ "event syntax error",
		  "perf does not know the event; update perf, or name one from `perf list` with --event" },
		{ "perf_event_paranoid",
		  "perf is not allowed to sample; record as the user who runs the program, and in a "
		  "container add CAP_PERFMON" },
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(known); i++) {
		if (strstr(messages, known[i].sign))
			return known[i].clause;
	}
	return NULL;
}

struct conv_error *conv_perf_plan_explain(const struct conv_host *host, const char *messages)
{
	if (host->paranoia > PARANOIA_MAX && strstr(messages, "perf_event_paranoid"))
		return conv_error_create(
			CONV_IO,
			"kernel.perf_event_paranoid is %ld; run `sysctl kernel.perf_event_paranoid=%d`",
			host->paranoia, PARANOIA_MAX);
	const char *clause = find_known_failure(messages);
	if (clause)
		return conv_error_create(CONV_UNSUPPORTED, "%s", clause);
	const char *cause = find_cause(messages);
	if (!*cause)
		return conv_error_create(CONV_IO, "perf failed without saying why");
	return conv_error_create(CONV_IO, "perf failed: %.*s", (int)strcspn(cause, "\n"), cause);
}

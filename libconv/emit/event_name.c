#include "emit/event_name.h"

#include <strings.h>

#include "base/util.h"

struct word {
	const char *text;
	size_t length;
};

/* A name is "EVENT:MODIFIERS", or "PMU/EVENT/MODIFIERS" with the modifiers on either side. */
struct parts {
	struct word event;
	struct word modifiers;
};

static bool starts_with_core_pmu(const char *name)
{
	static const char *const prefixes[] = { "cpu/", "cpu_", "armv", "apple_" };
	for (size_t i = 0; i < CONV_ARRAY_COUNT(prefixes); i++) {
		if (conv_starts_with(name, prefixes[i]))
			return strchr(name, '/') != NULL;
	}
	return false;
}

static struct parts split(const char *name)
{
	bool has_pmu = starts_with_core_pmu(name);
	const char *event = has_pmu ? strchr(name, '/') + 1 : name;
	size_t length = strcspn(event, has_pmu ? ":/" : ":");
	const char *modifiers = event + length + strspn(event + length, ":/");
	return (struct parts){ { event, length }, { modifiers, strcspn(modifiers, "/") } };
}

static bool are_equal(struct word a, struct word b)
{
	return a.length == b.length && strncasecmp(a.text, b.text, a.length) == 0;
}

/* SEP adds "_PS" to the name of a precise event. */
static struct word plain_event(const char *name)
{
	struct word event = split(name).event;
	if (event.length > 3 && strncasecmp(event.text + event.length - 3, "_ps", 3) == 0)
		event.length -= 3;
	return event;
}

/* Only the privilege levels change what is counted; the precision, "p" to "ppp", does not. */
static bool count_the_same(struct word a, struct word b)
{
	for (const char *level = "ukhGH"; *level; level++) {
		if (!memchr(a.text, *level, a.length) != !memchr(b.text, *level, b.length))
			return false;
	}
	return true;
}

/* After the colon of a tracepoint, such as "sched:sched_switch", comes no modifier. */
static bool has_modifiers_only(const char *name)
{
	struct word modifiers = split(name).modifiers;
	return !memchr(modifiers.text, '_', modifiers.length);
}

bool conv_events_are_alike(const char *a, const char *b)
{
	if (!has_modifiers_only(a) && !has_modifiers_only(b))
		return strcasecmp(a, b) == 0;
	return are_equal(plain_event(a), plain_event(b));
}

bool conv_events_are_same(const char *a, const char *b)
{
	if (!has_modifiers_only(a) || !has_modifiers_only(b))
		return strcasecmp(a, b) == 0;
	return conv_events_are_alike(a, b) &&
	       count_the_same(split(a).modifiers, split(b).modifiers);
}

enum conv_event_role conv_event_role(const char *name)
{
	static const struct {
		const char *name;
		enum conv_event_role role;
	} known[] = {
		{ "br_inst_retired.near_taken", CONV_ROLE_TAKEN_BRANCHES },
		{ "br_inst_retired.taken", CONV_ROLE_TAKEN_BRANCHES },
		{ "ex_ret_brn_tkn", CONV_ROLE_TAKEN_BRANCHES },
		{ "retired_taken_branch_instructions", CONV_ROLE_TAKEN_BRANCHES },
		{ "r20c4", CONV_ROLE_TAKEN_BRANCHES },
		{ "br_inst_retired.all_branches", CONV_ROLE_BRANCHES },
		{ "br_retired", CONV_ROLE_BRANCHES },
		{ "branches", CONV_ROLE_BRANCHES },
		{ "branch-instructions", CONV_ROLE_BRANCHES },
		{ "instructions", CONV_ROLE_INSTRUCTIONS },
		{ "inst_retired", CONV_ROLE_INSTRUCTIONS },
		{ "inst_retired.any", CONV_ROLE_INSTRUCTIONS },
		{ "cycles", CONV_ROLE_CYCLES },
		{ "cpu-cycles", CONV_ROLE_CYCLES },
		{ "cpu_clk_unhalted.thread", CONV_ROLE_CYCLES },
		{ "cpu_clk_unhalted.core", CONV_ROLE_CYCLES },
		{ "cpu-clock", CONV_ROLE_CLOCK },
		{ "task-clock", CONV_ROLE_CLOCK },
		{ "br_mis_pred_retired", CONV_ROLE_MISPREDICTIONS },
		{ "branch-misses", CONV_ROLE_MISPREDICTIONS },
		{ "ex_ret_brn_misp", CONV_ROLE_MISPREDICTIONS },
		{ "ex_ret_brn_tkn_misp", CONV_ROLE_MISPREDICTIONS },
		{ "ex_ret_brn_ind_misp", CONV_ROLE_MISPREDICTIONS },
	};
	struct word event = plain_event(name);
	/* Intel has one for each kind of branch: ".cond", ".indirect", ".near_taken" and more. */
	static const char family[] = "br_misp_retired.";
	if (strncasecmp(event.text, family, strlen(family)) == 0)
		return CONV_ROLE_MISPREDICTIONS;
	for (size_t i = 0; i < CONV_ARRAY_COUNT(known); i++) {
		if (are_equal(event, (struct word){ known[i].name, strlen(known[i].name) }))
			return known[i].role;
	}
	return CONV_ROLE_OTHER;
}

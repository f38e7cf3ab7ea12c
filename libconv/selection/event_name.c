#include "selection/event_name.h"

#include <ctype.h>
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

/* The kinds of core of a hybrid CPU may have different names or numbers for taken branches. */
static bool are_halves_of_taken_branches(const char *a, const char *b)
{
	return conv_starts_with(a, "cpu_") && starts_with_core_pmu(a) &&
	       conv_starts_with(b, "cpu_") && starts_with_core_pmu(b) &&
	       strncmp(a, b, strcspn(a, "/") + 1) != 0 &&
	       conv_event_role(a) == CONV_ROLE_TAKEN_BRANCHES &&
	       conv_event_role(b) == CONV_ROLE_TAKEN_BRANCHES;
}

bool conv_events_are_alike(const char *a, const char *b)
{
	if (!has_modifiers_only(a) && !has_modifiers_only(b))
		return strcasecmp(a, b) == 0;
	return are_equal(plain_event(a), plain_event(b)) || are_halves_of_taken_branches(a, b);
}

bool conv_events_are_same(const char *a, const char *b)
{
	if (!has_modifiers_only(a) || !has_modifiers_only(b))
		return strcasecmp(a, b) == 0;
	return conv_events_are_alike(a, b) &&
	       count_the_same(split(a).modifiers, split(b).modifiers);
}

/* Removes and returns the first of the terms in "event=0xc4,umask=0x20". */
static struct word take_term(struct word *terms)
{
	const char *comma = memchr(terms->text, ',', terms->length);
	struct word term = { terms->text, comma ? (size_t)(comma - terms->text) : terms->length };
	size_t taken = term.length + (comma != NULL);
	*terms = (struct word){ terms->text + taken, terms->length - taken };
	return term;
}

/* Whether the term is `prefix` and a number. */
static bool read_term(struct word term, const char *prefix, int base, uint64_t *number)
{
	size_t length = strlen(prefix);
	if (term.length <= length || strncmp(term.text, prefix, length) != 0 ||
	    !isxdigit((unsigned char)term.text[length]))
		return false;
	char *end;
	*number = strtoull(term.text + length, &end, base);
	return end == term.text + term.length;
}

/* The unit mask and event of "r20c4" or "event=0xc4,umask=0x20" as 0x20c4; 0 for a name. */
static uint64_t read_config(struct word terms)
{
	/* Of the bits above those, these say where to count, and the rest change what is counted.
	 */
	const uint64_t where_to_count = 0x530000;
	uint64_t config = 0;
	while (terms.length > 0) {
		struct word term = take_term(&terms);
		uint64_t number;
		if (read_term(term, "umask=", 0, &number))
			config |= number << 8;
		else if (read_term(term, "cmask=", 0, &number))
			config |= number << 24;
		else if (read_term(term, "event=", 0, &number))
			config |= (number & 0xff) | (number >> 8 << 32);
		else if (read_term(term, "config=", 0, &number) ||
			 read_term(term, "r", 16, &number) || read_term(term, "raw ", 0, &number))
			config |= number & ~where_to_count;
	}
	return config;
}

/* A recording need not name its processor, so a number with two likely meanings is left out. */
static enum conv_event_role role_of_number(const char *name, uint64_t config)
{
	/* The first row that fits is used. */
	static const struct {
		const char *pmu; /* how it starts */
		uint64_t config;
		enum conv_event_role role;
	} known[] = {
		{ "armv", 0x21, CONV_ROLE_BRANCHES },
		{ "armv", 0x22, CONV_ROLE_MISPREDICTIONS },
		{ "cpu_core/", 0xc0c4, CONV_ROLE_OTHER },
		{ "cpu_atom/", 0x20c4, CONV_ROLE_OTHER },
		{ "cpu_core/", 0xfbc4, CONV_ROLE_TAKEN_BRANCHES },
		{ "cpu_atom/", 0x80c4, CONV_ROLE_TAKEN_BRANCHES },
		{ "", 0x20c4, CONV_ROLE_TAKEN_BRANCHES },
		{ "", 0xc0c4, CONV_ROLE_TAKEN_BRANCHES },
		{ "", 0xc4, CONV_ROLE_BRANCHES }, /* on AMD, just the taken ones */
		{ "", 0x04c4, CONV_ROLE_BRANCHES },
		{ "", 0xc2, CONV_ROLE_BRANCHES },
		{ "", 0xc0, CONV_ROLE_INSTRUCTIONS },
		{ "", 0x3c, CONV_ROLE_CYCLES },
		{ "", 0x76, CONV_ROLE_CYCLES },
		{ "", 0xc3, CONV_ROLE_MISPREDICTIONS },
	};
	for (size_t i = 0; i < CONV_ARRAY_COUNT(known); i++) {
		if (config == known[i].config && conv_starts_with(name, known[i].pmu))
			return known[i].role;
	}
	/* Its unit mask picks the kind of branch. */
	return (config & ~UINT64_C(0xff00)) == 0xc5 ? CONV_ROLE_MISPREDICTIONS : CONV_ROLE_OTHER;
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
		{ "br_inst_retired.all_taken_branches", CONV_ROLE_TAKEN_BRANCHES },
		{ "branch-brs", CONV_ROLE_TAKEN_BRANCHES },
		{ "br_inst_retired.all_branches_pebs", CONV_ROLE_BRANCHES },
		{ "ex_ret_brn", CONV_ROLE_BRANCHES },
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
	struct word terms = plain_event(name);
	uint64_t config = read_config(terms);
	if (config)
		return role_of_number(name, config);
	/* Terms such as "period=9" may follow the name. */
	struct word event = take_term(&terms);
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

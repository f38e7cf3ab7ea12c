/*
 * Preloaded into perf, this stands in for a processor's counters. It logs each event that perf asks
 * for to events.log, and has the kernel sample its clock in that event's place.
 *
 *   STACKS=empty or full   samples have branch stacks of that kind, which mean nothing
 *   DEAD_CONFIG=N          that event never fires
 *   DEAD_PRECISION=N       nor does any event with at least that precision
 */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

static bool is_dead(const struct perf_event_attr *attr)
{
	const char *config = getenv("DEAD_CONFIG");
	const char *precision = getenv("DEAD_PRECISION");
	return (config && attr->config == strtoull(config, NULL, 0)) ||
	       (precision && attr->precise_ip >= strtoull(precision, NULL, 0));
}

static void log_event(const struct perf_event_attr *attr)
{
	FILE *log = fopen("events.log", "ae");
	if (!log)
		abort();
	fprintf(log, "%u %llu %u %llu\n", attr->type, attr->config, (unsigned)attr->precise_ip,
		attr->sample_period);
	fclose(log);
}

/* perf writes `asked` to the recording, and the kernel gets `given`. */
static void replace_event(struct perf_event_attr *asked, struct perf_event_attr *given)
{
	log_event(asked);
	given->type = PERF_TYPE_SOFTWARE;
	given->config = is_dead(asked) ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_CPU_CLOCK;
	/* So that a count of samples tells branches, mispredictions and the rest apart. */
	uint8_t event = (uint8_t)asked->config;
	given->sample_period *= event == 0xc4 ? 1 : event == 0xc5 || event == 0xc3 ? 2 : 3;
	given->precise_ip = 0;
	given->branch_sample_type = 0;
	given->sample_type &= ~PERF_SAMPLE_BRANCH_STACK;

	/* These fields lie where the stack would: a weight of 0, or the number 2 and six words. */
	const char *stacks = getenv("STACKS");
	asked->branch_sample_type &= ~PERF_SAMPLE_BRANCH_HW_INDEX;
	if (!stacks) {
		asked->sample_type = given->sample_type;
	} else if (strcmp(stacks, "empty") == 0) {
		given->sample_type |= PERF_SAMPLE_WEIGHT;
	} else {
		given->sample_type |= PERF_SAMPLE_REGS_USER;
		given->sample_regs_user = (1 << 6) - 1;
	}
}

long syscall(long number, ...)
{
	va_list list;
	va_start(list, number);
	union {
		long number;
		struct perf_event_attr *attr;
	} words[6];
	for (int i = 0; i < 6; i++)
		words[i].number = va_arg(list, long);
	va_end(list);

	/* With room for a perf that was built with newer headers. */
	union {
		struct perf_event_attr attr;
		char room[512];
	} given = { 0 };
	if (number == SYS_perf_event_open && words[0].attr->type != PERF_TYPE_SOFTWARE &&
	    words[0].attr->branch_sample_type) {
		memcpy(&given, words[0].attr, words[0].attr->size);
		replace_event(words[0].attr, &given.attr);
		words[0].attr = &given.attr;
	}
	long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	return next(number, words[0].number, words[1].number, words[2].number, words[3].number,
		    words[4].number, words[5].number);
}

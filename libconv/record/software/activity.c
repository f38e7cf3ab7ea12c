#include "record/software/activity.h"

#include <unistd.h>

#include "base/clock.h"
#include "record/proc.h"

/* The kernel adds up a running thread's time only at its ticks, which may be this far apart. */
#define CATCH_UP_NS ((int64_t)(20 * CONV_MILLISECOND_NS))

struct schedule {
	uint64_t cpu_time_ns;
	uint64_t turns; /* 0 if the kernel does not count them */
};

void conv_activity_deinit(struct conv_activity *activity)
{
	if (activity->is_open && activity->schedule_file >= 0)
		close(activity->schedule_file);
	if (activity->is_open && activity->state_file >= 0)
		close(activity->state_file);
	activity->is_open = false;
}

static struct schedule read_schedule(const struct conv_activity *activity)
{
	struct schedule schedule = { 0 };
	char text[96];
	char *next = text;
	if (activity->is_open && conv_proc_read(activity->schedule_file, text, sizeof(text))) {
		schedule.cpu_time_ns = strtoull(next, &next, 10);
		strtoull(next, &next, 10); /* the time spent waiting for a CPU */
		schedule.turns = strtoull(next, &next, 10);
	}
	return schedule;
}

/* The state follows the name, which may itself hold a parenthesis. */
static bool is_running(const struct conv_activity *activity)
{
	char text[128];
	conv_proc_read(activity->state_file, text, sizeof(text));
	const char *name_end = strrchr(text, ')');
	return name_end && conv_starts_with(name_end, ") R");
}

bool conv_activity_poll(struct conv_activity *activity, pid_t tid, uint64_t now_ns)
{
	if (!activity->is_open) {
		activity->schedule_file = conv_proc_open(tid, "schedstat");
		activity->state_file = conv_proc_open(tid, "stat");
		activity->is_open = true;
	}
	struct schedule schedule = read_schedule(activity);
	bool is_counted = schedule.turns > 0;
	if (is_counted && schedule.turns == activity->turns && activity->asleep_since_ns != 0)
		return false;

	bool runs = is_running(activity);
	uint64_t used_ns = is_counted ? schedule.cpu_time_ns - activity->cpu_time_ns
				      : (runs ? now_ns - activity->polled_ns : 0);
	if (activity->polled_ns != 0)
		activity->debt_ns = CONV_MAX(activity->debt_ns - (int64_t)used_ns, -CATCH_UP_NS);
	activity->polled_ns = now_ns;
	activity->cpu_time_ns = schedule.cpu_time_ns;
	activity->turns = schedule.turns;
	activity->asleep_since_ns = runs ? 0 : conv_now_ns();
	return runs && activity->debt_ns <= 0;
}

uint64_t conv_activity_slept_by(const struct conv_activity *activity, uint64_t now_ns)
{
	bool is_same_sleep = activity->asleep_since_ns != 0 &&
			     read_schedule(activity).turns == activity->turns + 1;
	return is_same_sleep ? activity->asleep_since_ns : now_ns;
}

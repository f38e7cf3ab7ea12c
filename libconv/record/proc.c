#include "record/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* /proc/TID would speak of the whole process. */
int conv_proc_open(pid_t tid, const char *file)
{
	char path[96];
	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, file);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool conv_proc_read(int descriptor, char *text, size_t capacity)
{
	ssize_t size = pread(descriptor, text, capacity - 1, 0);
	text[CONV_MAX(size, 0)] = '\0';
	return size > 0;
}

/* The text after `label`, or "". */
static const char *field(const char *text, const char *label)
{
	const char *found = strstr(text, label);
	return found ? found + strlen(label) : "";
}

bool conv_proc_status(pid_t tid, struct conv_proc_status *status)
{
	char text[16384];
	int descriptor = conv_proc_open(tid, "status");
	if (descriptor < 0)
		return false;
	bool is_read = conv_proc_read(descriptor, text, sizeof(text));
	close(descriptor);

	const char *name = field(text, "Name:\t");
	snprintf(status->name, sizeof(status->name), "%.*s", (int)strcspn(name, "\n"), name);
	status->state = *field(text, "\nState:\t");
	status->pid = (pid_t)strtol(field(text, "\nTgid:"), NULL, 10);
	status->parent_pid = (pid_t)strtol(field(text, "\nPPid:"), NULL, 10);
	status->tracer_pid = (pid_t)strtol(field(text, "\nTracerPid:"), NULL, 10);
	status->caught_signals = strtoull(field(text, "\nSigCgt:"), NULL, 16);
	status->ignored_signals = strtoull(field(text, "\nSigIgn:"), NULL, 16);
	return is_read;
}

struct conv_error *conv_proc_list(const char *path, struct conv_pids *numbers)
{
	numbers->count = 0;
	DIR *folder = opendir(path);
	if (!folder)
		return NULL;
	bool has_failed = false;
	for (struct dirent *entry; !has_failed && (entry = readdir(folder));) {
		pid_t number = (pid_t)strtol(entry->d_name, NULL, 10);
		has_failed = number != 0 && !conv_vector_push(numbers, number);
	}
	closedir(folder);
	return has_failed ? conv_error_no_memory() : NULL;
}

void conv_report_survivor(struct conv_record_report *report, pid_t pid)
{
	struct conv_proc_status status;
	if (!conv_proc_status(pid, &status) || status.state == 'Z')
		return;
	if (report->survivor_count < CONV_SURVIVORS_NAMED) {
		struct conv_survivor *survivor = &report->survivors[report->survivor_count];
		survivor->pid = status.pid;
		memcpy(survivor->name, status.name, sizeof(survivor->name));
	}
	report->survivor_count++;
}

#include "record/hardware/host.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "record/proc.h"

/* Reads as much of the start of the file as fits; "" if there is none. */
static void read_start(const char *folder, const char *file, char *text, size_t capacity)
{
	char path[PATH_MAX];
	text[0] = '\0';
	if (snprintf(path, sizeof(path), "%s/%s", folder, file) >= (int)sizeof(path))
		return;
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return;
	conv_proc_read(descriptor, text, capacity);
	close(descriptor);
}

static long read_number(const char *folder, const char *file)
{
	char text[32];
	read_start(folder, file, text, sizeof(text));
	return strtol(text, NULL, 10);
}

static enum conv_processor read_x86_processor(const char *root)
{
	char text[8192];
	read_start(root, "proc/cpuinfo", text, sizeof(text));
	if (strstr(text, "GenuineIntel"))
		return CONV_PROCESSOR_INTEL;
	if (!strstr(text, "AuthenticAMD"))
		return CONV_PROCESSOR_OTHER;
	bool has_brs = strstr(text, " brs ") || strstr(text, " brs\n");
	return has_brs ? CONV_PROCESSOR_AMD_BRS : CONV_PROCESSOR_AMD;
}

/* Of the kernel's event sources, only those that count in the cores matter. */
static void add_event_source(struct conv_host *host, const char *sources, const char *name)
{
	if (conv_starts_with(name, "armv"))
		host->processor = CONV_PROCESSOR_ARM;
	else if (strcmp(name, "cpu_atom") == 0)
		host->processor = CONV_PROCESSOR_INTEL_HYBRID;
	else if (strcmp(name, "cpu") != 0 && strcmp(name, "cpu_core") != 0)
		return;
	host->has_counters = true;

	char file[NAME_MAX + 32];
	snprintf(file, sizeof(file), "%s/caps/branches", name);
	if (read_number(sources, file) > 0)
		host->has_branch_records = true;
	snprintf(file, sizeof(file), "%s/caps/max_precise", name);
	host->max_precision = read_number(sources, file);
}

struct conv_host conv_host_read(const char *root)
{
	struct conv_host host = {
		.processor = read_x86_processor(root),
		.paranoia = read_number(root, "proc/sys/kernel/perf_event_paranoid"),
	};
	char sources[PATH_MAX];
	snprintf(sources, sizeof(sources), "%s/sys/bus/event_source/devices", root);
	DIR *folder = opendir(sources);
	if (!folder)
		return host;
	for (struct dirent *entry; (entry = readdir(folder));)
		add_event_source(&host, sources, entry->d_name);
	closedir(folder);
	return host;
}

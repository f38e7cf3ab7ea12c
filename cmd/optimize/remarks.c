#include "optimize/remarks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/child.h"

void remarks_deinit(struct remarks *remarks)
{
	close_descriptor(&remarks->reader);
	close_descriptor(&remarks->writer);
	if (remarks->folder[0])
		rmdir(remarks->folder);
}

struct conv_error *remarks_ask(struct remarks *remarks, const char *beside, struct words *flags)
{
	if (remarks->compiler == TOOL_RUSTC) {
		(void)snprintf(remarks->folder, sizeof(remarks->folder), "%s-remarks-XXXXXX",
			       beside);
		if (!mkdtemp(remarks->folder))
			return conv_error_from_errno(errno, beside, "make a folder beside it");
		words_add(flags, "-Cremark=sample-profile-impl");
		words_add(flags, "-Zremark-dir=%s", remarks->folder);
		return NULL;
	}
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return conv_error_from_errno(errno, "a pipe", "make it");
	remarks->reader = ends[0];
	remarks->writer = ends[1];
	if (remarks->compiler == TOOL_GCC) {
		words_add(flags, "-fdump-ipa-afdo-lineno=/dev/fd/%d", ends[1]);
	} else {
		words_add_each(flags, "-Xclang", "-opt-record-passes", "-Xclang", "sample-profile",
			       "-Xclang", "-opt-record-file", "-Xclang");
		words_add(flags, "/dev/fd/%d", ends[1]);
	}
	return fcntl(ends[1], F_SETFD, 0) == 0 ? NULL
					       : conv_error_from_errno(errno, "a pipe", "share it");
}

static bool shows_counts(const char *line)
{
	const char *count = strstr(line, "> [count: ");
	return (conv_starts_with(line, "Name:") && strstr(line, "AppliedSamples")) ||
	       (count && count[strlen("> [count: ")] != '0');
}

/* A remark of LLVM, and a function of gcc's dump, names its file after it has shown counts. */
static void scan(const struct words *sources, FILE *file, bool *is_applied)
{
	CONV_AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	for (bool has_counts = false; getline(&line, &capacity, file) > 0;) {
		has_counts &= !conv_starts_with(line, "--- !") && !conv_starts_with(line, "}");
		has_counts |= shows_counts(line);
		for (size_t i = 0; has_counts && i < sources->all.count; i++)
			is_applied[i] = is_applied[i] || sources->all.count == 1 ||
					strstr(line, conv_file_name(sources->all.items[i]));
	}
	(void)fclose(file);
}

static void scan_folder(const struct remarks *remarks, bool *is_applied)
{
	DIR *folder = opendir(remarks->folder);
	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		char path[PATH_MAX + NAME_MAX + 1];
		(void)snprintf(path, sizeof(path), "%s/%s", remarks->folder, entry->d_name);
		FILE *file = entry->d_name[0] == '.' ? NULL : fopen(path, "re");
		if (file) {
			scan(remarks->sources, file, is_applied);
			unlink(path);
		}
	}
	closedir(folder);
}

unsigned remarks_count_sources(struct remarks *remarks)
{
	close_descriptor(&remarks->writer);
	remarks->writer = 0;
	CONV_AUTO_FREE bool *is_applied =
		calloc(remarks->sources->all.count + 1, sizeof(*is_applied));
	FILE *file = is_applied && remarks->reader ? fdopen(remarks->reader, "r") : NULL;
	if (file)
		scan(remarks->sources, file, is_applied);
	else
		close_descriptor(&remarks->reader);
	remarks->reader = 0;
	if (is_applied && remarks->folder[0])
		scan_folder(remarks, is_applied);
	unsigned count = 0;
	for (size_t i = 0; is_applied && i < remarks->sources->all.count; i++)
		count += is_applied[i];
	return count;
}

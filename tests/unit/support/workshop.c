#include "support/workshop.h"

#include "support/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder;

int workshop_enter(__attribute__((unused)) void **state)
{
	const char *parent = getenv("TMPDIR");
	if (asprintf(&folder, "%s/hwpgo-unit-XXXXXX", parent ? parent : "/tmp") < 0)
		return -1;
	return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
			__attribute__((unused)) int type, __attribute__((unused)) struct FTW *place)
{
	return remove(path);
}

int workshop_leave(__attribute__((unused)) void **state)
{
	int status = nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	free(folder);
	return status;
}

static void write_at(const char *path, int flags, long file_offset, const void *bytes, size_t size)
{
	int descriptor = open(path, O_WRONLY | flags, 0600);
	if (descriptor < 0) {
		fail_msg("cannot write %s", path);
		return;
	}
	assert_int_equal(pwrite(descriptor, bytes, size, file_offset), size);
	assert_int_equal(close(descriptor), 0);
}

void workshop_write(const char *path, const char *text)
{
	write_at(path, O_CREAT | O_TRUNC, 0, text, strlen(text));
}

void workshop_patch(const char *path, long file_offset, const void *bytes, size_t size)
{
	write_at(path, 0, file_offset, bytes, size);
}

void workshop_run(const char *format, ...)
{
	char command[1024];
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);
	assert_in_range(length, 1, sizeof(command) - 1);

	char *words[sizeof(command)] = { strtok(command, " ") };
	for (size_t i = 0; words[i]; i++)
		words[i + 1] = strtok(NULL, " ");

	posix_spawn_file_actions_t actions;
	assert_int_equal(posix_spawn_file_actions_init(&actions), 0);
	assert_int_equal(posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "output",
							  O_WRONLY | O_CREAT | O_TRUNC, 0600),
			 0);
	pid_t child;
	int status = posix_spawnp(&child, command, &actions, NULL, words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (status != 0 || waitpid(child, &status, 0) != child || status != 0)
		fail_msg("%s is missing or failed", command);
}

struct conv_image *workshop_open(const char *path)
{
	struct conv_image *image = NULL;
	assert_succeeds(conv_image_open(path, &image));
	return image;
}

uint64_t workshop_symbol(const struct conv_image *image, const char *name)
{
	conv_vector_for_each(symbol, conv_image_symbols(image)) {
		if (strcmp(symbol->name, name) == 0)
			return symbol->link_addr;
	}
	fail_msg("no symbol %s", name);
	return 0;
}

#include "common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/events.h"

enum {
	LINKS_MAX = 40,
	NAME_ATTEMPTS = 100
};

/* Every temporary name in use, and the folder that was made for them. */
static CONV_VECTOR(const char *) asides;
static const char *new_folder;
static pthread_mutex_t asides_lock = PTHREAD_MUTEX_INITIALIZER;

/* The lock is kept, so that no new name appears. */
void output_discard_all(void)
{
	pthread_mutex_lock(&asides_lock);
	conv_vector_for_each(aside, &asides)
		unlink(*aside);
	if (new_folder)
		rmdir(new_folder);
}

int output_make_folder(const char *path)
{
	pthread_mutex_lock(&asides_lock);
	int failure = mkdir(path, 0777) == 0 ? 0 : errno;
	if (failure == 0)
		new_folder = path;
	pthread_mutex_unlock(&asides_lock);
	return failure;
}

static void forget_aside(struct output *output)
{
	pthread_mutex_lock(&asides_lock);
	for (size_t i = 0; i < asides.count; i++) {
		if (asides.items[i] == output->aside) {
			asides.items[i] = *conv_vector_last(&asides);
			asides.count--;
		}
	}
	pthread_mutex_unlock(&asides_lock);
	free(output->aside);
	output->aside = NULL;
}

void output_deinit(struct output *output)
{
	if (output->is_open)
		close(output->descriptor);
	if (output->aside)
		unlink(output->aside);
	forget_aside(output);
	free(output->destination);
	*output = (struct output){ 0 };
}

/* The path of `name` in the folder that holds `path`. NULL if out of memory. */
static char *path_beside(const char *path, const char *name)
{
	int folder_length = *name == '/' ? 0 : (int)(conv_file_name(path) - path);
	char *result;
	return asprintf(&result, "%.*s%s", folder_length, path, name) < 0 ? NULL : result;
}

/* Renaming onto a link would replace the link. Unlike realpath, this allows a missing target. */
static char *follow_links(const char *path)
{
	char *current = strdup(path);
	for (int links = 0; current && links < LINKS_MAX; links++) {
		char target[PATH_MAX];
		ssize_t length = readlink(current, target, sizeof(target) - 1);
		if (length < 0)
			break;
		target[length] = '\0';
		char *next = path_beside(current, target);
		free(current);
		current = next;
	}
	return current;
}

/* Creates the temporary name: as a new file, or as a link to the nameless one that is open. */
static bool take_name(struct output *output, const char *name)
{
	if (!output->is_open) {
		output->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		output->is_open = output->descriptor >= 0;
		return output->is_open;
	}
	char own_path[64];
	snprintf(own_path, sizeof(own_path), "/proc/self/fd/%d", output->descriptor);
	return linkat(AT_FDCWD, own_path, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

/* Returns an errno value, or 0. Takes over `path` if it succeeds. */
static int try_aside(struct output *output, char *path)
{
	pthread_mutex_lock(&asides_lock);
	int failure = ENOMEM;
	if (conv_vector_reserve(&asides, 1))
		failure = take_name(output, path) ? 0 : errno;
	if (failure == 0 && conv_vector_push(&asides, path))
		output->aside = path;
	pthread_mutex_unlock(&asides_lock);
	return failure;
}

static struct conv_error *name_aside(struct output *output)
{
	static unsigned int names_tried;
	int failure = EEXIST;
	for (int attempt = 0; attempt < NAME_ATTEMPTS && failure == EEXIST; attempt++) {
		char name[64];
		snprintf(name, sizeof(name), ".hwpgo-%d-%u.tmp", (int)getpid(), names_tried++);
		char *path = path_beside(output->destination, name);
		failure = path ? try_aside(output, path) : ENOMEM;
		if (failure == 0)
			return NULL;
		free(path);
	}
	return conv_error_from_errno(failure, output->name, "write");
}

/* A nameless file leaves nothing behind if we are killed. Not every file system has them. */
static struct conv_error *open_aside(struct output *output, const char *path)
{
	output->destination = follow_links(path);
	CONV_AUTO_FREE char *folder =
		output->destination ? path_beside(output->destination, ".") : NULL;
	if (!folder)
		return conv_error_no_memory();
	if (access("/proc/self/fd", X_OK) == 0) {
		output->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
		output->is_open = output->descriptor >= 0;
	}
	return output->is_open ? NULL : name_aside(output);
}

static struct conv_error *use_directly(struct output *output, int descriptor)
{
	output->descriptor = descriptor;
	output->is_open = descriptor >= 0;
	return output->is_open ? NULL : conv_error_from_errno(errno, output->name, "write");
}

struct conv_error *output_open(struct output *output, const char *path)
{
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
		output->name = "standard output";
		return use_directly(output, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
	}
	output->name = path;
	struct stat earlier;
	bool exists = stat(path, &earlier) == 0;
	if (!exists && errno != ENOENT)
		return conv_error_from_errno(errno, path, "write");
	if (exists && !S_ISREG(earlier.st_mode))
		return use_directly(output, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));

	CONV_TRY(open_aside(output, path));
	/* Best effort: some file systems have no modes. */
	if (exists)
		(void)fchmod(output->descriptor, earlier.st_mode & 0777);
	return NULL;
}

struct conv_error *output_check_distinct(const char *path, const char *other, const char *role)
{
	struct stat a;
	struct stat b;
	bool other_is_standard_input = strcmp(other, "-") == 0;
	if (strcmp(path, "-") == 0 || stat(path, &a) != 0 || !S_ISREG(a.st_mode) ||
	    (other_is_standard_input ? fstat(STDIN_FILENO, &b) : stat(other, &b)) != 0 ||
	    a.st_dev != b.st_dev || a.st_ino != b.st_ino)
		return NULL;
	return conv_error_create(CONV_IO,
				 "%s: is also %s, and would be overwritten; choose another output",
				 path, role);
}

struct conv_error *output_write(struct output *output, struct conv_buffer *buffer)
{
	CONV_TRY(conv_buffer_status(buffer));
	for (size_t done = 0; done < buffer->bytes.count;) {
		ssize_t written = write(output->descriptor, buffer->bytes.items + done,
					buffer->bytes.count - done);
		if (written < 0 && errno != EINTR)
			return conv_error_from_errno(errno, output->name, "write");
		done += (size_t)CONV_MAX(written, 0);
	}
	buffer->bytes.count = 0;
	return NULL;
}

struct conv_error *output_close(struct output *output)
{
	if (!output->is_open)
		return NULL;
	if (output->destination && !output->aside)
		CONV_TRY(name_aside(output));
	output->is_open = false;
	return close(output->descriptor) == 0 ? NULL
					      : conv_error_from_errno(errno, output->name, "write");
}

struct conv_error *output_commit(struct output *output)
{
	CONV_TRY(output_close(output));
	if (!output->aside)
		return NULL;
	/* Under the lock, so that a cancelled run lists exactly the files that it replaced. */
	pthread_mutex_lock(&asides_lock);
	int failure = rename(output->aside, output->destination) == 0 ? 0 : errno;
	if (failure == 0)
		events_add_to_result("outputs", json_from_text(output->name));
	pthread_mutex_unlock(&asides_lock);
	if (failure != 0)
		return conv_error_from_errno(failure, output->name, "write");
	forget_aside(output);
	return NULL;
}

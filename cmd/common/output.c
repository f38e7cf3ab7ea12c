#include "common/output.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/events.h"
#include "trace/folder.h"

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

/* The lock is held. */
static void forget_aside(const struct conv_output *output)
{
	for (size_t i = 0; i < asides.count; i++) {
		if (asides.items[i] == output->aside) {
			asides.items[i] = *conv_vector_last(&asides);
			asides.count--;
		}
	}
}

void output_deinit(struct conv_output *output)
{
	pthread_mutex_lock(&asides_lock);
	forget_aside(output);
	conv_output_deinit(output);
	pthread_mutex_unlock(&asides_lock);
}

static struct conv_error *name_aside(struct conv_output *output)
{
	if (!output->destination || output->aside)
		return NULL;
	pthread_mutex_lock(&asides_lock);
	struct conv_error *error = conv_output_name_aside(output);
	if (!error && !conv_vector_push(&asides, output->aside))
		error = conv_error_no_memory();
	pthread_mutex_unlock(&asides_lock);
	return error;
}

struct conv_error *output_open(struct conv_output *output, const char *path)
{
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return conv_output_share(output, STDOUT_FILENO, "standard output");
	CONV_TRY(conv_output_prepare(output, path));
	return output->is_open ? NULL : name_aside(output);
}

struct conv_error *output_check_distinct(const char *path, const char *other, const char *role)
{
	/* The shell may have sent standard output to an input. */
	if (strcmp(path, "-") == 0)
		path = "/dev/stdout";
	struct stat input;
	if ((strcmp(other, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(other, &input)) != 0 ||
	    !conv_input_includes(&input, path))
		return NULL;
	return conv_error_create(CONV_IO,
				 "%s: is also %s, and would be overwritten; choose another output",
				 path, role);
}

struct conv_error *output_close(struct conv_output *output)
{
	if (output->is_open)
		CONV_TRY(name_aside(output));
	return conv_output_close(output);
}

struct conv_error *output_commit(struct conv_output *output)
{
	CONV_TRY(output_close(output));
	if (!output->aside)
		return NULL;
	/* Under the lock, so that a cancelled run lists exactly the files that it replaced. */
	pthread_mutex_lock(&asides_lock);
	forget_aside(output);
	struct conv_error *error = conv_output_commit(output);
	if (!error)
		events_add_to_result("outputs", json_from_text(output->name));
	pthread_mutex_unlock(&asides_lock);
	return error;
}

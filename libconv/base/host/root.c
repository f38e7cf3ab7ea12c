#include "base/host/root.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* As in Linux. */
enum {
	LINKS_MAX = 40
};

struct walk {
	char *reached; /* holds no link after the root */
	size_t length;
	size_t root_length;
	int links_left;
};

static void go_up(struct walk *walk)
{
	const char *slash =
		memrchr(walk->reached + walk->root_length, '/', walk->length - walk->root_length);
	if (slash)
		walk->length = slash - walk->reached;
}

static bool follow(struct walk *walk, const char *path);

static bool go_down(struct walk *walk, const char *name, size_t length)
{
	if (walk->length + 1 + length >= PATH_MAX)
		return false;
	walk->length += (size_t)sprintf(walk->reached + walk->length, "/%.*s", (int)length, name);
	char target[PATH_MAX];
	ssize_t size = readlink(walk->reached, target, sizeof(target) - 1);
	if (size < 0)
		return errno == EINVAL; /* it is there, and no link */
	target[size] = '\0';
	go_up(walk);
	return walk->links_left-- > 0 && follow(walk, target);
}

static bool follow(struct walk *walk, const char *path)
{
	if (path[0] == '/')
		walk->length = walk->root_length;
	while (*path) {
		size_t length = strcspn(path, "/");
		bool stays = length == 0 || (length == 1 && path[0] == '.');
		if (length == 2 && conv_starts_with(path, ".."))
			go_up(walk);
		else if (!stays && !go_down(walk, path, length))
			return false;
		path += length + (path[length] == '/');
	}
	return true;
}

bool conv_resolve_in_root(const char *root, const char *path, char ret[PATH_MAX])
{
	size_t length = strlen(root);
	while (length > 0 && root[length - 1] == '/')
		length--;
	if (length >= PATH_MAX)
		return false;
	memcpy(ret, root, length);
	struct walk walk = { ret, length, length, LINKS_MAX };
	bool is_there = follow(&walk, path);
	ret[walk.length] = '\0';
	return is_there;
}

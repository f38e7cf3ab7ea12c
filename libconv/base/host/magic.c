#include "base/host/magic.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool conv_file_is_binary(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return false;
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (descriptor < 0)
		return false;
	char magic[4];
	bool has_magic = read(descriptor, magic, sizeof(magic)) == sizeof(magic);
	close(descriptor);
	return has_magic &&
	       (memcmp(magic, "\177ELF", 4) == 0 || (memcmp(magic, "MZ", 2) == 0 && magic[3] == 0));
}

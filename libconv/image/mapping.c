#include "image/mapping.h"

#include <errno.h>
#include <sys/mman.h>

const uint8_t *conv_map_file(int descriptor, size_t size)
{
	void *area =
		mmap(NULL, size + CONV_GUARD_SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (area == MAP_FAILED)
		return NULL;
	if (mmap(area, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) != MAP_FAILED)
		return area;
	int failure = errno;
	conv_unmap_file(area, size);
	errno = failure;
	return NULL;
}

void conv_unmap_file(const uint8_t *bytes, size_t size)
{
	if (bytes)
		munmap((void *)bytes, size + CONV_GUARD_SIZE);
}

struct conv_error *conv_check_file_unchanged(const char *path, const struct stat *earlier)
{
	struct stat now;
	if (stat(path, &now) != 0 || now.st_dev != earlier->st_dev || now.st_ino != earlier->st_ino)
		return NULL;
	if (now.st_size == earlier->st_size && now.st_mtim.tv_sec == earlier->st_mtim.tv_sec &&
	    now.st_mtim.tv_nsec == earlier->st_mtim.tv_nsec)
		return NULL;
	return conv_error_create(
		now.st_size < earlier->st_size ? CONV_TRUNCATED : CONV_IO,
		"%s: changed while it was being read; run again once it is complete", path);
}

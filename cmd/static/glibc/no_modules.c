/*
 * Only for `make static`. A static glibc would load modules of whichever glibc the host has, and
 * may crash in them, so these two fail instead. Their callers say what is missing.
 */
#include <dlfcn.h>
#include <errno.h>
#include <iconv.h>
#include <stddef.h>

__typeof__(dlopen) __wrap_dlopen;
__typeof__(iconv_open) __wrap_iconv_open;

void *__wrap_dlopen(const char *file, int mode)
{
	(void)file;
	(void)mode;
	return NULL;
}

iconv_t __wrap_iconv_open(const char *to, const char *from)
{
	(void)to;
	(void)from;
	errno = EINVAL;
	return (iconv_t)-1;
}

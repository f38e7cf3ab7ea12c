/* Preloaded, this kills the process halfway through its first write to a file of its own. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int fd, const void *buf, size_t n)
{
	if (fd <= STDERR_FILENO)
		return syscall(SYS_write, fd, buf, n);
	syscall(SYS_write, fd, buf, n / 2);
	return raise(SIGKILL);
}

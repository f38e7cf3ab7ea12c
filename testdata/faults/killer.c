/* Preloaded, this kills the process halfway through its first write to a file of its own. */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t write(int descriptor, const void *bytes, size_t size)
{
	if (descriptor <= STDERR_FILENO)
		return syscall(SYS_write, descriptor, bytes, size);
	syscall(SYS_write, descriptor, bytes, size / 2);
	return raise(SIGKILL);
}

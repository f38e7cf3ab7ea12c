/* Runs the portable program's Windows code on Linux: loader MEMORY-IMAGE BASE ENTRY */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define WINDOWS_ABI __attribute__((ms_abi))

typedef WINDOWS_ABI int outside_function(int value);
typedef WINDOWS_ABI unsigned entry_function(outside_function *outside);

static WINDOWS_ABI int outside(int value)
{
	return abs(value);
}

int main(int argc, char **argv)
{
	int image = argc == 4 ? open(argv[1], O_RDONLY) : -1;
	if (image < 0)
		return EXIT_FAILURE;
	char *base = (char *)strtoul(argv[2], NULL, 10); // NOLINT(performance-no-int-to-ptr)
	// NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): one mapping holds code and data
	if (mmap(base, lseek(image, 0, SEEK_END), PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_FIXED_NOREPLACE, image, 0) != base)
		return EXIT_FAILURE;
	entry_function *entry = (entry_function *)(base + strtoul(argv[3], NULL, 10));
	entry(outside);
	return EXIT_SUCCESS;
}

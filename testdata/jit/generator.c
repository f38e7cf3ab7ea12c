/*
 * Generates x86-64 loops, runs them, and names them in /tmp/perf-PID.map or, given "dump", in
 * ./jit-PID.dump. A child runs inherited code. With a dump, code is also replaced and moved.
 */
#include <elf.h>
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
	PAGE = 4096,
	SLOT = 64,
	TURNS = 60000000,
	MAGIC = 0x4a695444,
	CODE_LOAD = 0,
	CODE_MOVE = 1,
};

/* again: dec %rdi; jnz again; ret */
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

struct runtime {
	uint8_t *code;
	FILE *log;
	bool writes_dump;
	uint64_t loads;
};

struct record {
	uint32_t kind;
	uint32_t size;
	uint64_t time;
	uint32_t pid;
	uint32_t tid;
};

static uint64_t now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void put(const struct runtime *runtime, const void *bytes, size_t size)
{
	if (fwrite(bytes, size, 1, runtime->log) != 1 || fflush(runtime->log) != 0)
		err(1, "write");
}

static void begin_record(const struct runtime *runtime, uint32_t kind, size_t size)
{
	struct record record = { kind, sizeof(record) + size, now(), getpid(), getpid() };
	put(runtime, &record, sizeof(record));
}

static void open_log(struct runtime *runtime)
{
	char path[64];
	snprintf(path, sizeof(path), runtime->writes_dump ? "jit-%d.dump" : "/tmp/perf-%d.map",
		 getpid());
	runtime->log = fopen(path, "w+");
	if (!runtime->log)
		err(1, "%s", path);
	if (!runtime->writes_dump)
		return;
	uint32_t header[] = { MAGIC, 1, 40, EM_X86_64, 0, getpid() };
	uint64_t time_and_flags[] = { now(), 0 };
	put(runtime, header, sizeof(header));
	put(runtime, time_and_flags, sizeof(time_and_flags));
	if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(runtime->log), 0) ==
	    MAP_FAILED)
		err(1, "%s", path);
}

static uint64_t fill(const struct runtime *runtime, size_t slot)
{
	return (uintptr_t)memcpy(runtime->code + slot * SLOT, loop, sizeof(loop));
}

static void load(struct runtime *runtime, size_t slot, const char *name)
{
	uint64_t start = fill(runtime, slot);
	if (!runtime->writes_dump) {
		fprintf(runtime->log, "%jx %zx %s\n", (uintmax_t)start, sizeof(loop), name);
		fflush(runtime->log);
		return;
	}
	uint64_t fields[] = { start, start, sizeof(loop), ++runtime->loads };
	begin_record(runtime, CODE_LOAD, sizeof(fields) + strlen(name) + 1 + sizeof(loop));
	put(runtime, fields, sizeof(fields));
	put(runtime, name, strlen(name) + 1);
	put(runtime, loop, sizeof(loop));
}

static void move_newest(const struct runtime *runtime, size_t from, size_t to)
{
	uint64_t start = fill(runtime, to);
	uint64_t fields[] = { start, fill(runtime, from), start, sizeof(loop), runtime->loads };
	begin_record(runtime, CODE_MOVE, sizeof(fields));
	put(runtime, fields, sizeof(fields));
}

static void run(const struct runtime *runtime, size_t slot)
{
	((void (*)(uint64_t))(runtime->code + slot * SLOT))(TURNS);
}

int main(int count, char **arguments)
{
	struct runtime runtime = { .writes_dump = count > 1 && strcmp(arguments[1], "dump") == 0 };
	/* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec): as JIT compilers do. */
	runtime.code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (runtime.code == MAP_FAILED)
		err(1, "mmap");
	open_log(&runtime);
	load(&runtime, 0, "first");
	load(&runtime, 1, "second one");
	run(&runtime, 0);
	run(&runtime, 1);

	pid_t child = fork();
	if (child < 0)
		err(1, "fork");
	if (child == 0) {
		run(&runtime, 0);
		_exit(0);
	}
	if (runtime.writes_dump) {
		load(&runtime, 0, "replacement");
		run(&runtime, 0);
		move_newest(&runtime, 0, 1);
		run(&runtime, 1);
	}
	printf("%d\n", getpid());
	fclose(runtime.log);
	return waitpid(child, NULL, 0) != child;
}

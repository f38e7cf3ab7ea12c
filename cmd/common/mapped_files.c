#include "common/mapped_files.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/util.h"
#include "common/ending.h"
#include "common/fixed_text.h"
#include "common/output.h"

/* stdio locks and allocates, so a handler reads by hand. A line that is too long is cut. */
struct line_reader {
	int descriptor;
	char block[1024];
	size_t next;
	size_t end;
	char line[PATH_MAX];
};

static bool read_line(struct line_reader *reader)
{
	for (size_t size = 0;;) {
		if (reader->next == reader->end) {
			ssize_t got =
				read(reader->descriptor, reader->block, sizeof(reader->block));
			if (got <= 0)
				return false;
			reader->next = 0;
			reader->end = (size_t)got;
		}
		char byte = reader->block[reader->next++];
		if (byte == '\n') {
			reader->line[size] = '\0';
			return true;
		}
		if (size + 1 < sizeof(reader->line))
			reader->line[size++] = byte;
	}
}

/* Consumes the separator that follows, too. */
static uintptr_t take_address(const char **next)
{
	static const char digits[] = "0123456789abcdef";
	uintptr_t address = 0;
	for (const char *digit; **next && (digit = strchr(digits, **next)); ++*next)
		address = address << 4 | (uintptr_t)(digit - digits);
	*next += **next != '\0';
	return address;
}

/* Each line opens with "START-END", and only a path holds a slash. Gives a part of the line. */
static const char *find_mapped_file(struct line_reader *maps, uintptr_t place)
{
	while (read_line(maps)) {
		const char *rest = maps->line;
		if (take_address(&rest) <= place && place < take_address(&rest))
			return strchr(rest, '/');
	}
	return NULL;
}

static void report_fault(int signal_number, siginfo_t *fault, void *context)
{
	(void)context;
	struct line_reader maps = { .descriptor = open("/proc/self/maps", O_RDONLY | O_CLOEXEC) };
	const char *path = maps.descriptor < 0 ? "a binary or debug file"
					       : find_mapped_file(&maps, (uintptr_t)fault->si_addr);
	if (fault->si_code != BUS_ADRERR || !path) {
		output_remove_unfinished();
		die_by(signal_number);
	}
	struct fixed_text message = { 0 };
	fixed_text_add_name(&message, path);
	fixed_text_add(&message, ": was cut short or became unreadable while it was being read; "
				 "run again once it is complete");
	fail_in_handler("truncated", message.bytes);
}

void report_faults_in_mapped_files(void)
{
	struct sigaction action = { .sa_sigaction = report_fault, .sa_flags = SA_SIGINFO };
	sigfillset(&action.sa_mask);
	sigaction(SIGBUS, &action, NULL);
}

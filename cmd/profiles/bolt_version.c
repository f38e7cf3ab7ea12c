#include "profiles/bolt_version.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/options.h"

enum {
	/* BOLT joined LLVM in this release. */
	FIRST_RELEASE = 14,
	LAST_RELEASE = 99,
};

static void note_release(uint64_t release, unsigned *oldest, unsigned *newest)
{
	if (release < FIRST_RELEASE || release > LAST_RELEASE)
		return;
	*oldest = *oldest ? CONV_MIN(*oldest, (unsigned)release) : (unsigned)release;
	*newest = CONV_MAX(*newest, (unsigned)release);
}

static uint64_t ask_plain_bolt(void)
{
	static const char label[] = "LLVM version ";
	/* NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): the command is fixed */
	FILE *answer = popen("llvm-bolt --version </dev/null 2>/dev/null", "re");
	uint64_t release = 0;
	for (char line[256]; answer && fgets(line, sizeof(line), answer);) {
		const char *next = strstr(line, label);
		if (next && release == 0) {
			next += strlen(label);
			read_number(&next, &release);
		}
	}
	if (answer)
		pclose(answer);
	return release;
}

void find_installed_bolts(unsigned *oldest, unsigned *newest)
{
	bool has_plain = false;
	for (const char *folder = getenv("PATH"); folder && *folder;) {
		int length = (int)strcspn(folder, ":");
		char path[PATH_MAX];
		for (unsigned release = FIRST_RELEASE; release <= LAST_RELEASE; release++) {
			(void)snprintf(path, sizeof(path), "%.*s/llvm-bolt-%u", length, folder,
				       release);
			if (access(path, X_OK) == 0)
				note_release(release, oldest, newest);
		}
		(void)snprintf(path, sizeof(path), "%.*s/llvm-bolt", length, folder);
		has_plain |= access(path, X_OK) == 0;
		folder += length + (folder[length] == ':');
	}
	if (has_plain)
		note_release(ask_plain_bolt(), oldest, newest);
}

#include "profiles/bolt_version.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/child.h"

enum {
	/* BOLT joined LLVM in this release. */
	FIRST_RELEASE = 14,
	LAST_RELEASE = 99,
};

static void note_release(struct installed_bolts *bolts, unsigned release)
{
	if (release < FIRST_RELEASE || release > LAST_RELEASE)
		return;
	bolts->oldest = bolts->oldest ? CONV_MIN(bolts->oldest, release) : release;
	bolts->newest = CONV_MAX(bolts->newest, release);
}

static unsigned ask_plain_bolt(void)
{
	static const char label[] = "LLVM version ";
	AUTO_WORDS struct words command = { 0 };
	CONV_AUTO_BUFFER struct conv_buffer answer = { 0 };
	words_add_each(&command, "llvm-bolt", "--version");
	conv_error_destroy(ask_child(&command, &answer));
	const char *found = strstr(conv_buffer_text(&answer), label);
	return found ? (unsigned)strtoul(found + strlen(label), NULL, 10) : 0;
}

struct installed_bolts find_installed_bolts(void)
{
	struct installed_bolts bolts = { 0 };
	bool has_plain = false;
	for (const char *folder = getenv("PATH"); folder && *folder;) {
		int length = (int)strcspn(folder, ":");
		char path[PATH_MAX];
		for (unsigned release = FIRST_RELEASE; release <= LAST_RELEASE; release++) {
			(void)snprintf(path, sizeof(path), "%.*s/llvm-bolt-%u", length, folder,
				       release);
			if (access(path, X_OK) == 0)
				note_release(&bolts, release);
		}
		(void)snprintf(path, sizeof(path), "%.*s/llvm-bolt", length, folder);
		has_plain |= access(path, X_OK) == 0;
		folder += length + (folder[length] == ':');
	}
	bolts.plain = has_plain ? ask_plain_bolt() : 0;
	note_release(&bolts, bolts.plain);
	return bolts;
}

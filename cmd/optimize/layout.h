/* The layout step of `optimize`, by BOLT. */
#ifndef CMD_OPTIMIZE_LAYOUT_H
#define CMD_OPTIMIZE_LAYOUT_H

#include "optimize/variants.h"

/* Zeroed, it says that none is installed. */
struct bolt {
	char command[32];
	unsigned release;
};

/* The newest on PATH, if that is new enough. */
struct bolt find_bolt(void);

void add_bolt_command(const struct bolt *bolt, const char *binary, const char *text,
		      const char *output, struct words *command);

/* With the profile's variant in place, records it, and makes the variant with the layout. */
struct conv_error *lay_out(const struct bolt *bolt, struct variants *variants, double seconds_max);

#endif

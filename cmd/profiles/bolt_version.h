/* Which releases of BOLT are installed. They differ in the text that they read. */
#ifndef CMD_PROFILES_BOLT_VERSION_H
#define CMD_PROFILES_BOLT_VERSION_H

/* Each is 0 if there is none. */
struct installed_bolts {
	unsigned oldest;
	unsigned newest;
	unsigned plain; /* the one without a number in its name */
};

/* Goes by llvm-bolt and llvm-bolt-NUMBER on PATH. */
struct installed_bolts find_installed_bolts(void);

#endif

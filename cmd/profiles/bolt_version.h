/* Which releases of BOLT are installed. They differ in the text that they read. */
#ifndef CMD_PROFILES_BOLT_VERSION_H
#define CMD_PROFILES_BOLT_VERSION_H

/* Goes by llvm-bolt and llvm-bolt-NUMBER on PATH. The two must be 0, and stay so if there is none.
 */
void find_installed_bolts(unsigned *oldest, unsigned *newest);

#endif

/* Tells a crash of libdw or libelf for lack of memory from any other crash, which stays one. */
#ifndef CMD_CRASHES_H
#define CMD_CRASHES_H

/* Either kind then leaves no unfinished output. Call it before starting any other thread. */
void watch_for_crashes(void);

#endif

/*
 * Where libdw and libelf lack memory they may exit, assert or use a null pointer, and only the exit
 * can be hooked. So the memory is made sure of just before each call that has that fault: those
 * that add a section to a file, or that meet a new unit or abbreviation.
 */
#ifndef CONV_IMAGE_ELFUTILS_ROOM_H
#define CONV_IMAGE_ELFUTILS_ROOM_H

#include <stdbool.h>
#include <stddef.h>

/* Whether there is plenty for such a call, and for growing a table of `count` such things. */
bool conv_elfutils_has_room(size_t count);

#endif

#include "image/elfutils_room.h"

#include <stdlib.h>

enum {
	/* Twice what glibc asks of the system when its heap has to grow. */
	ROOM_SIZE = 256 << 10,
	ROOM_PER_ITEM = 128,
};

bool conv_elfutils_has_room(size_t count)
{
	void *volatile room = malloc(ROOM_SIZE + count * ROOM_PER_ITEM);
	bool has_room = room != NULL;
	free(room);
	return has_room;
}

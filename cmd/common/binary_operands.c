#include "common/binary_operands.h"

#include "base/magic.h"

bool move_binaries(struct text_list *operands, struct text_list *binaries)
{
	size_t kept = 0;
	conv_vector_for_each(path, operands) {
		if (strcmp(*path, "-") == 0 || !conv_file_is_binary(*path))
			operands->items[kept++] = *path;
		else if (!conv_vector_push(binaries, *path))
			return false;
	}
	operands->count = kept;
	return true;
}

#include "common/binary_operands.h"

#include "trace/folder.h"

static bool is_binary(const char *path)
{
	FILE *file = strcmp(path, "-") != 0 && conv_path_is_file(path) ? fopen(path, "rbe") : NULL;
	if (!file)
		return false;
	char magic[4];
	bool has_magic = fread(magic, sizeof(magic), 1, file) == 1;
	(void)fclose(file);
	return has_magic &&
	       (memcmp(magic, "\177ELF", 4) == 0 || (memcmp(magic, "MZ", 2) == 0 && magic[3] == 0));
}

bool move_binaries(struct text_list *operands, struct text_list *binaries)
{
	size_t kept = 0;
	conv_vector_for_each(path, operands) {
		if (!is_binary(*path))
			operands->items[kept++] = *path;
		else if (!conv_vector_push(binaries, *path))
			return false;
	}
	operands->count = kept;
	return true;
}

/* Windows executables and DLLs. */
#include "image/format.h"

static struct conv_error *load(struct conv_image *image)
{
	return conv_error_create(CONV_UNSUPPORTED,
				 "%s: is a Windows binary; only ELF binaries are supported",
				 image->path);
}

static void unload(struct conv_image *image)
{
	free(image->format_state);
}

const struct conv_image_format conv_pe_format = {
	.magic = "MZ",
	.load = load,
	.unload = unload,
};

/*
 * The bytes of an image's file. A mapped file that is cut short raises SIGBUS, which a library
 * cannot catch behind its host's back. So an image has zeroed memory of its file's size, which
 * costs nothing until a part is loaded into it. Threads may share all of this.
 */
#ifndef CONV_BINARY_IMAGE_CONTENTS_H
#define CONV_BINARY_IMAGE_CONTENTS_H

#include "base/cursor.h"
#include "binary/image/image.h"

enum {
	/*
	 * In damaged DWARF, libdw reads a value or a string past the end of its section. So at
	 * least this many zeros follow the file's bytes, and each section that is copied.
	 */
	CONV_GUARD_SIZE = 32,
	/* How much of a long stretch to borrow at a time. */
	CONV_BORROW_STEP = 256 << 10,
};

/* For an image whose file is open, and not empty. */
struct conv_error *conv_image_reserve_contents(struct conv_image *image);
void conv_image_free_contents(struct conv_image *image);

/* Whether the place is among the file's bytes. The calls below do nothing for any other. */
bool conv_image_holds(const struct conv_image *image, const void *place);

/* Loads these bytes for good. After a failure they stay zero, and the image's status says so. */
void conv_image_load(const struct conv_image *image, const void *bytes, size_t size);

/* The same for a string, and for CONV_GUARD_SIZE bytes after it. */
void conv_image_load_string(const struct conv_image *image, const char *string);

/* For bytes that are read once. Points `part` to a copy, which the caller frees, if one is needed.
 */
struct conv_error *conv_image_borrow(const struct conv_image *image, struct conv_cursor *part,
				     uint8_t **copy);

/* Fails if a load has failed. It makes no system call. */
struct conv_error *conv_image_status(const struct conv_image *image);

/* Also fails if the file was written to. A new file of the same name, as linkers make, is no harm.
 */
struct conv_error *conv_image_check_file(const struct conv_image *image);

/* Once all that is needed has been loaded. */
void conv_image_close_file(struct conv_image *image);

#endif

/* Where functions start, according to the index that exception handling searches. */
#ifndef CONV_BINARY_IMAGE_UNWIND_TABLE_H
#define CONV_BINARY_IMAGE_UNWIND_TABLE_H

#include "binary/image/image.h"

struct conv_link_addrs CONV_VECTOR_OF(uint64_t);

/* Appends nothing unless the image has an .eh_frame_hdr as linkers write it. It survives `strip`.
 */
struct conv_error *conv_image_unwind_starts(const struct conv_image *image,
					    struct conv_link_addrs *starts);

#endif

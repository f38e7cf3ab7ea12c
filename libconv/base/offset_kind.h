/* What the offsets that are counted in a module count from. */
#ifndef CONV_BASE_OFFSET_KIND_H
#define CONV_BASE_OFFSET_KIND_H

enum conv_offset_kind {
	CONV_OFFSETS_IN_FILE,		 /* for a Windows binary or a kernel module, in memory */
	CONV_OFFSETS_ARE_LINK_ADDRESSES, /* the recording had no mappings */
	/* In the kernel, which moves as a whole, from the symbol that perf names: */
	CONV_OFFSETS_FROM_TEXT,
	CONV_OFFSETS_FROM_STEXT,
};

#endif

/* How LLVM names a function by a number. */
#ifndef CONV_BASE_GUID_H
#define CONV_BASE_GUID_H

#include <stddef.h>
#include <stdint.h>

/* The first 8 bytes of the MD5 of the name, little-endian. */
uint64_t conv_name_hash(const char *name);
uint64_t conv_hash_of_text(const char *text, size_t length);

#endif

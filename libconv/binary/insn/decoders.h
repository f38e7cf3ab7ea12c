/* One decoder per machine, each with the contract of conv_insn_decode. */
#ifndef CONV_BINARY_INSN_DECODERS_H
#define CONV_BINARY_INSN_DECODERS_H

#include "binary/insn/insn.h"

struct conv_insn conv_insn_decode_x86_64(const uint8_t *bytes, size_t size);
struct conv_insn conv_insn_decode_aarch64(const uint8_t *bytes, size_t size);

/* These take only plain instructions. */
uint32_t conv_insn_operation_x86_64(const uint8_t *bytes, size_t size);
uint32_t conv_insn_operation_aarch64(const uint8_t *bytes, size_t size);

/* The two halves of the x86-64 decoder. The second takes what the first finds invalid. */
struct conv_insn conv_insn_decode_x86_with_zydis(const uint8_t *bytes, size_t size);
struct conv_insn conv_insn_decode_newer_x86(const uint8_t *bytes, size_t size);

#endif

/* One decoder per machine, each with the contract of conv_insn_decode. */
#ifndef CONV_INSN_DECODERS_H
#define CONV_INSN_DECODERS_H

#include "insn/insn.h"

struct conv_insn conv_insn_decode_x86_64(const uint8_t *bytes, size_t size);
struct conv_insn conv_insn_decode_aarch64(const uint8_t *bytes, size_t size);

#endif

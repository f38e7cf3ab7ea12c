#include "binary/insn/decoders.h"

static struct conv_insn (*const decoders[])(const uint8_t *bytes, size_t size) = {
	[CONV_MACHINE_X86_64] = conv_insn_decode_x86_64,
	[CONV_MACHINE_AARCH64] = conv_insn_decode_aarch64,
};

struct conv_insn conv_insn_decode(enum conv_machine machine, const uint8_t *bytes, size_t size)
{
	return decoders[machine](bytes, size);
}

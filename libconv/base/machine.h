/* The instruction sets that binaries may be built for. */
#ifndef CONV_BASE_MACHINE_H
#define CONV_BASE_MACHINE_H

enum conv_machine {
	CONV_MACHINE_X86_64,
	CONV_MACHINE_AARCH64,
};

#endif

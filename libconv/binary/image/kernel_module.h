/* Linux kernel modules: relocatable objects, placed as the kernel's loader places them. */
#ifndef CONV_BINARY_IMAGE_KERNEL_MODULE_H
#define CONV_BINARY_IMAGE_KERNEL_MODULE_H

#include <gelf.h>

#include "base/error.h"
#include "base/table.h"

/* The link address that we give to a module's first byte of code. 0 would mean "discarded". */
enum {
	CONV_MODULE_BASE = 0x10000000
};

bool conv_elf_is_kernel_module(Elf *elf);

/*
 * Sets the address of each section of code that stays loaded, in a handle that may be written to.
 * Other sections lose the flag SHF_EXECINSTR. Returns the size of the code, or 0 if it is damaged.
 */
uint64_t conv_module_lay_out(Elf *elf);

/* Zeroed, it is empty. */
struct conv_module_relocations {
	Elf *elf;
	struct conv_table by_target; /* indexes of sections */
};

/* `elf` is a laid-out module. Deinit the result after a failure too. */
struct conv_error *conv_module_find_relocations(Elf *elf, struct conv_module_relocations *ret);
void conv_module_relocations_deinit(struct conv_module_relocations *all);

/* Applies the relocations of a section to its uncompressed contents. False if they cannot be read.
 */
bool conv_module_relocate(const struct conv_module_relocations *all, Elf_Scn *section,
			  uint8_t *bytes, size_t size);

#endif

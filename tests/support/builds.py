"""The builds on which hwpgo is compared with llvm-profgen, by name."""

from .programs import Build

LLD = "-fuse-ld=lld"
FIXED_ADDRESS = "-fno-pie -no-pie"
FLOW_SENSITIVE = "-mllvm -enable-fs-discriminator"
DROP_UNUSED = "-ffunction-sections -Wl,--gc-sections"

BUILDS = {
    "c-clang22": Build("calls"),
    "c-O0-dwarf4": Build("calls", flags="-O0 -gdwarf-4"),
    "c-O1-dwarf2-fixed": Build("calls", flags=f"-O1 -gdwarf-2 {FIXED_ADDRESS}"),
    "c-O3-lld-fixed": Build("calls", flags=f"-O3 {LLD} {FIXED_ADDRESS}"),
    "c-line-tables": Build("calls", flags="-O2 -gline-tables-only"),
    "c-clang19-dwarf3-lld": Build("calls", "clang-19", f"-O2 -gdwarf-3 {LLD}"),
    "c-clang19-Os": Build("calls", "clang-19", "-Os"),
    "c-shared": Build("calls", shared=True),
    "c-shared-lld": Build("calls", "clang-19", f"-O3 -gdwarf-4 {LLD}", shared=True),
    "c-static": Build("calls", flags="-O2 -static"),
    "c-thinlto": Build("calls", flags=f"-O2 -flto=thin {LLD}"),
    "c-flow-sensitive": Build("calls", flags=f"-O2 {FLOW_SENSITIVE}"),
    "c-block-sections": Build("calls", flags=f"-O2 -fbasic-block-sections=all {LLD}"),
    "c-unique-names": Build("calls", flags="-O2 -funique-internal-linkage-names"),
    "c-gc-sections": Build("calls", flags=f"-O2 {DROP_UNUSED}"),
    "c-icf": Build("calls", flags=f"-O2 {DROP_UNUSED} {LLD} -Wl,--icf=all"),
    "c-gcc": Build("calls", "gcc"),
    "c-gcc-O0-dwarf2": Build("calls", "gcc", "-O0 -gdwarf-2"),
    "c-gcc-O3-dwarf4-fixed": Build("calls", "gcc", f"-O3 -gdwarf-4 {FIXED_ADDRESS}"),
    "c-gcc-shared-dwarf3": Build("calls", "gcc", "-O2 -gdwarf-3", shared=True),
    "cxx-clang22": Build("shapes", "clang++-22"),
    "cxx-O0-lld": Build("shapes", "clang++-22", f"-O0 {LLD}"),
    "cxx-clang19-thinlto": Build("shapes", "clang++-19", f"-O3 -gdwarf-4 -flto=thin {LLD}"),
    "cxx-shared-flow-sensitive": Build(
        "shapes", "clang++-22", f"-O2 {FLOW_SENSITIVE}", shared=True
    ),
    "cxx-gcc": Build("shapes", "g++"),
}

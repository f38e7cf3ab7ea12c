"""Whatever becomes of its symbol table, a build gives the profile that it gives when whole."""

import re
import struct
from dataclasses import replace

import pytest

from support.builds import BUILDS, FLOW_SENSITIVE, LLD
from support.call_stacks import EVERY_CONTEXT, PROBES, WITH_LINES, WITH_PROBES, record_call_stacks
from support.made_up import recording_of_addresses, runtime_addresses
from support.packaging import OBJCOPY, copy, ship, strip
from support.profgen import PROFDATA, profdata_text, profgen, profgen_text, script_with_call_stacks
from support.programs import Build, build, build_and_record, record, trace
from support.tools import convert, convert_to_text, hwpgo, run

SYMBOL = struct.Struct("<IBBHQQ")
KEEP_DEBUG_INFO = ("--wildcard", "--keep-section=.debug_*", "--keep-section=.pseudo_probe*")


def edit_symbols(file, **changes):
    """Applies a function to some fields of each function's symbol.

    The C runtime's have no size and are spared: they have no debug info to go by instead, and
    clang 19 misplaces some probes of cold parts, which may then be counted there.
    """
    sections = run("llvm-readelf-22", "--sections", file).stdout
    found = re.search(r"\.symtab +SYMTAB +\w+ (\w+) (\w+)", sections)
    start, size = (int(number, 16) for number in found.groups())
    contents = bytearray(file.read_bytes())
    for offset in range(start, start + size, SYMBOL.size):
        names = ("name", "info", "other", "section", "address", "size")
        fields = dict(zip(names, SYMBOL.unpack_from(contents, offset)))
        if fields["info"] & 15 == 2 and fields["section"] != 0 and fields["size"] > 0:
            fields.update({name: change(fields[name]) for name, change in changes.items()})
            SYMBOL.pack_into(contents, offset, *fields.values())
    file.write_bytes(contents)


def keep_only(file, *names):
    kept = [f"--keep-symbol={name}" for name in names]
    run(OBJCOPY, "--strip-all", *KEEP_DEBUG_INFO, *kept, file)


def keep_nothing(file):
    keep_only(file)
    run(OBJCOPY, "--remove-section=.eh_frame_hdr", file)


EDITS = {
    "no-locals": lambda file: run(OBJCOPY, "--discard-all", *KEEP_DEBUG_INFO, file),
    "only-main": lambda file: keep_only(file, "main"),
    "only-parts": lambda file: keep_only(file, "*.cold", "*.__part.*"),
    "none": keep_nothing,
    "prefixed": lambda file: run(OBJCOPY, "--prefix-symbols=vendor_", file),
    "wrong-sections": lambda file: edit_symbols(file, section=lambda number: number - 1),
    "untyped": lambda file: edit_symbols(file, info=lambda info: info & ~15, size=lambda _: 0),
    "inside-instructions": lambda file: edit_symbols(file, address=lambda address: address + 2),
}


def edited_copies(binary, folder):
    for name, edit in EDITS.items():
        edited = copy(binary, folder / name / binary.name)
        edit(edited)
        assert edited.read_bytes() != binary.read_bytes()
        yield edited


def assert_all_give(expected, binary, recording, folder, *flags):
    def comparable(profile):
        """Only its symbol names this callee, which has no debug info."""
        return re.sub(r" \w*atexit:1", "", profile)

    wrong = [
        edited.parent.name
        for edited in edited_copies(binary, folder)
        if comparable(convert_to_text(edited, recording, edited.parent, *flags))
        != comparable(expected)
    ]
    assert wrong == []


THIN_LTO = f"-flto=thin {LLD}"
RECIPES = {
    **{name: BUILDS[name] for name in ("c-clang19-Os", "c-block-sections", "c-flow-sensitive")},
    "c-clang19-block-sections": replace(BUILDS["c-block-sections"], compiler="clang-19"),
    "cxx-thinlto": BUILDS["cxx-clang19-thinlto"],
    "namesakes": Build("twins"),
    "probes": WITH_PROBES,
    "probes-clang14": replace(WITH_PROBES, compiler="clang-14"),
    "probes-cxx-thinlto": Build("shapes", "clang++-22", f"-O2 {PROBES} {THIN_LTO}"),
    "probes-coroutine": Build("coroutine", "clang++-22", f"-std=c++20 -O2 {PROBES}"),
}


@pytest.mark.parametrize("name", RECIPES)
def test_profile(name, tmp_path):
    binary, recording = build_and_record(RECIPES[name])
    expected = profgen_text(binary, tmp_path, "--perfdata", recording)
    assert_all_give(expected, binary, recording, tmp_path)


@pytest.mark.parametrize("recipe", [WITH_PROBES, WITH_LINES], ids=["probes", "lines"])
def test_contexts(recipe, tmp_path):
    binary, recording = record_call_stacks(recipe)
    script = script_with_call_stacks(binary, recording, tmp_path)
    expected = profgen_text(binary, tmp_path, "--perfscript", script, *EVERY_CONTEXT)
    assert_all_give(expected, binary, recording, tmp_path, *EVERY_CONTEXT)


def test_probes_of_cold_parts(tmp_path):
    first = Build("calls", "clang-19", f"-O2 {PROBES} {FLOW_SENSITIVE}")
    profile = convert(*build_and_record(first), tmp_path / "first.prof")
    splitting = "-fsplit-machine-functions -mllvm -mfs-psi-cutoff=0 -mllvm -mfs-count-threshold=60"
    second = replace(first, flags=f"{first.flags} -fprofile-sample-use={profile} {splitting}")
    binary, recording = build_and_record(second)
    assert ".cold" in run("llvm-nm-22", binary).stdout
    expected = profgen_text(binary, tmp_path, "--perfdata", recording)
    assert_all_give(expected, binary, recording, tmp_path)


def test_resuming_a_coroutine_does_not_enter_it(tmp_path):
    binary, recording = build_and_record(Build("coroutine", "clang++-22", "-std=c++20 -O2"))
    assert_all_give(convert_to_text(binary, recording, tmp_path), binary, recording, tmp_path)


@pytest.mark.parametrize("flags", ["", PROBES], ids=["lines", "probes"])
def test_flow_sensitive_discriminators_need_no_mark(flags, tmp_path):
    binary, recording = build_and_record(Build("calls", flags=f"-O2 {flags} {FLOW_SENSITIVE}"))
    theirs = profgen(binary, tmp_path / "theirs", "--perfdata", recording)
    unmarked = copy(binary, tmp_path / binary.name)
    run(OBJCOPY, "--strip-symbol=__llvm_fs_discriminator__", unmarked)
    ours = convert(unmarked, recording, tmp_path / "ours")
    assert profdata_text(ours) == profdata_text(theirs)
    for profile in (ours, theirs):
        sections = run(PROFDATA, "show", "--sample", "--show-sec-info-only", profile).stdout
        assert "fs-discriminator" in sections


def test_flow_sensitive_probes_in_contexts_need_no_mark(tmp_path):
    recipe = Build("calls", flags=f"-O2 {PROBES} {FLOW_SENSITIVE} -gline-tables-only")
    binary, recording = record_call_stacks(recipe)
    unmarked = copy(binary, tmp_path / binary.name)
    run(OBJCOPY, "--strip-symbol=__llvm_fs_discriminator__", unmarked)
    ours = convert(unmarked, recording, tmp_path / "ours")
    assert ours.read_bytes() == convert(binary, recording, tmp_path / "marked").read_bytes()
    sections = run(PROFDATA, "show", "--sample", "--show-sec-info-only", ours).stdout
    assert "fs-discriminator" in sections and "context" in sections


def test_check_knows_flow_sensitive_lines_without_the_mark(tmp_path):
    binary, recording = build_and_record(Build("calls", flags=f"-O2 {FLOW_SENSITIVE}"))
    theirs = profgen(binary, tmp_path / "theirs", "--perfdata", recording)
    unmarked = copy(binary, tmp_path / binary.name)
    run(OBJCOPY, "--strip-symbol=__llvm_fs_discriminator__", unmarked)
    command = ("check", "--min-counts=0", "--min-depth=0", "--max-stale=0", theirs)
    assert hwpgo(*command, unmarked).stdout == hwpgo(*command, binary).stdout.replace(
        str(binary), str(unmarked)
    )


def test_clones_and_parts_for_gcc(tmp_path):
    program = build(Build("steps", "gcc", "-O3"))
    symbols = run("llvm-nm-22", program.binary).stdout
    assert "split.part.0" in symbols and "cloned.constprop.1" in symbols
    recording = record(program, flags=("--period", "31", "--depth", "32"))
    expected = convert(program.binary, recording, tmp_path / "whole", "--format=gcc").read_bytes()
    for edited in edited_copies(program.binary, tmp_path):
        profile = convert(edited, recording, edited.parent / "profile", "--format=gcc")
        assert profile.read_bytes() == expected, edited


@pytest.mark.parametrize(
    "compiler, linker", [("gcc", "gold"), ("clang-22 -gsplit-dwarf", "bfd")], ids=["gold", "split"]
)
def test_discarded_functions_take_no_counts(compiler, linker, tmp_path):
    """Placed at address 0, the unused functions reach over the two that are kept."""
    lines = ["volatile int sink;"]
    lines += [f"void unused{i}(int n) {{ while (n--) sink += {i}; }}" for i in range(600)]
    for head in ("__attribute__((noinline)) static void kept(int n)", "int main(int n, char **w)"):
        lines += [f'__attribute__((section(".text.hot"))) {head} {{']
        lines += [*(f"sink += n * {i};" for i in range(60)), "if (sink == 1) kept(sink); }"]
    (tmp_path / "long.c").write_text("\n".join(lines))
    binary = tmp_path / "long"
    flags = ["-O1", "-g", f"-fuse-ld={linker}", "-Wl,--gc-sections"]
    run(*compiler.split(), *flags, "long.c", "-o", binary, cwd=tmp_path)
    recording = recording_of_addresses(binary, runtime_addresses(binary)[0], tmp_path)
    flags = ["--fill-zero-for-all-funcs", "--ignore-build-id"]
    expected = convert_to_text(binary, recording, tmp_path, *flags)
    assert sorted(re.findall(r"(?m)^(\w+):", expected)) == ["kept", "main"]
    keep_only(binary)
    assert convert_to_text(binary, recording, tmp_path, *flags) == expected


def test_unsymbolized_profile(binary, recording, tmp_path):
    expected = profgen_text(binary, tmp_path, "--perfdata", recording, "--skip-symbolization")
    edited = copy(binary, tmp_path / binary.name)
    keep_only(edited, "main")
    ours = convert(edited, recording, tmp_path / "ours", "--skip-symbolization")
    assert ours.read_text() == expected


@pytest.mark.parametrize("edit", ["wrong-sections", "only-main", "prefixed"])
@pytest.mark.parametrize("keeps_symbols", [False, True])
def test_debug_file(edit, keeps_symbols, tmp_path):
    shipment = ship(BUILDS["c-block-sections"], tmp_path)
    whole = copy(shipment.binary, tmp_path / "whole")
    debug_file = strip(shipment.binary, tmp_path / "calls.debug")
    if keeps_symbols:
        run(OBJCOPY, "--strip-debug", whole, shipment.binary)
    EDITS[edit](debug_file)
    shipment.assert_converts("--debug-binary", debug_file)


def test_static_namesake_of_a_global_function(tmp_path):
    """It never runs and has lost its symbol, and still adds its lines of count 0."""
    head = "extern volatile int sink;\n__attribute__((noinline)) "
    (tmp_path / "a.c").write_text(
        f"{head}void work(void) {{ sink++; }}\nvolatile int sink;\n"
        "int main(void) { while (sink < 5000) work(); }\n"
    )
    (tmp_path / "b.c").write_text(
        f"{head}static void work(void) {{\n\n\nsink *= 3; }}\nvoid idle(void) {{ work(); }}\n"
    )
    binary = tmp_path / "app"
    run(*Build("calls").command, "-Wl,--build-id", "a.c", "b.c", "-o", binary, cwd=tmp_path)
    recording = trace(tmp_path / "perf.data", binary)
    expected = profgen_text(binary, tmp_path, "--perfdata", recording)
    assert " 3: 0\n" in expected
    assert_all_give(expected, binary, recording, tmp_path)

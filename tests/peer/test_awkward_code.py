"""Unknown bytes, folded, discarded and renamed functions, thin debug info, and a foreign binary."""

import re
import shutil

import pytest

from support.builds import BUILDS, DROP_UNUSED
from support.made_up import (
    made_up_stacks,
    recording_of_addresses,
    recording_of_stacks,
    runtime_addresses,
)
from support.perf_data import PerfData
from support.perf_records import Branch
from support.profgen import ELSEWHERE, PROFDATA, profgen_text, profile_of_one_process
from support.programs import EVERY_BRANCH, Build, build, build_and_record, record, trace
from support.tools import convert, convert_to_text, hwpgo, read_exactly, refusal, run


def messages(binary, recording, folder):
    """Of a conversion that succeeds. The profile is left in hwpgo.txt."""
    output = folder / "hwpgo.txt"
    return hwpgo("convert", "--binary", binary, "--format=text", "-o", output, recording).stderr


def functions_of(profile):
    """The total, the head count and the body of each function."""
    found = re.findall(r"(?m)^(\S+):(\d+):(\d+)\n((?: .*\n)*)", profile)
    return {name: (int(total), int(head), body) for name, total, head, body in found}


def range_between(first, last):
    return (Branch(last, ELSEWHERE), Branch(ELSEWHERE, first))


def test_unknown_bytes_change_no_count_and_are_reported(tmp_path):
    known = build(Build("unknown")).binary
    unknown = build(Build("unknown", flags="-O2 -DUNKNOWN")).binary
    instructions, symbols = runtime_addresses(known)
    main = instructions[instructions.index(symbols[-1]):]
    stacks = [range_between(main[0], main[-1]), range_between(main[2], main[4])]
    expected = profile_of_one_process(known, stacks, tmp_path)
    text = messages(unknown, recording_of_stacks(unknown, stacks, tmp_path), tmp_path)
    assert read_exactly(tmp_path / "hwpgo.txt") == expected
    assert re.search(r" 1 +50.0% +ranges kept, over bytes that are no known instruction", text)
    assert "warning" not in text


@pytest.mark.parametrize("linker", ["lld", "gold", "mold"])
@pytest.mark.parametrize("compiler, flags", [("clang-22", ""), ("gcc", "-fno-ipa-icf")])
def test_one_folded_function_gets_the_counts_of_all(compiler, flags, linker, tmp_path):
    flags += f" -O1 -ffunction-sections -fuse-ld={linker}"
    apart = build(Build("twins", compiler, flags))
    folded = build(Build("twins", compiler, f"{flags} -Wl,--icf=all"))
    recording = record(apart, flags=EVERY_BRANCH)
    theirs = functions_of(profgen_text(apart.binary, tmp_path, "--perfdata", recording))
    ours = convert_to_text(folded.binary, record(folded, flags=EVERY_BRANCH), tmp_path)

    first, second = theirs["first_twin"], theirs["second_twin"]
    total, head, body = functions_of(ours)["first_twin"]
    assert "second_twin" not in ours
    assert (total, head) == (first[0] + second[0], first[1] + second[1])
    assert re.findall(r"\S+:", body) == re.findall(r"\S+:", first[2])


def twin(name, line, gap):
    """Declared at that line of its own header, with `gap` empty lines before its body."""
    head = f'#line {line} "{name}.h"\n__attribute__((noinline)) unsigned {name}(unsigned n)'
    body = "{\nfor (unsigned i = 0; i < n % 7; i++)\nn = n * 3 + 1;\nreturn n;\n}\n"
    return head + "\n" * gap + body + f"int after_{name}(int n) {{ return n + {line}; }}\n"


@pytest.mark.parametrize("linker", ["lld", "gold", "mold"])
@pytest.mark.parametrize("units", [["both.c"], ["early.c", "late.c"]])
def test_folded_functions_are_neither_mixed_up_nor_cold(units, linker, tmp_path):
    """The body of each opens below the declaration of the other."""
    early, late = twin("early", 10, 3), twin("late", 12, 8)
    main = "unsigned early(unsigned), late(unsigned);\nint main(void) {\n"
    main += "for (unsigned i = 0; i < 30; i++) { early(i); late(i); }\n}\n"
    for name, text in dict(early=early, late=late, both=early + late, main=main).items():
        (tmp_path / f"{name}.c").write_text(text)
    command = Build("twins", flags="-O1 -ffunction-sections").command

    def recorded(name, *flags):
        run(*command, f"-fuse-ld={linker}", *flags, "main.c", *units, "-o", name, cwd=tmp_path)
        binary = tmp_path / name
        return binary, trace(tmp_path / f"{name}.data", binary, flags=EVERY_BRANCH)

    apart, recording = recorded("apart")
    theirs = functions_of(profgen_text(apart, tmp_path, "--perfdata", recording))
    folded = recorded("folded", "-Wl,--icf=all")
    ours = functions_of(convert_to_text(*folded, tmp_path))
    (kept,) = ours.keys() & {"early", "late"}
    assert re.findall(r"\S+:", ours[kept][2]) == re.findall(r"\S+:", theirs[kept][2])

    flags = ["--fill-zero-for-all-funcs", "--populate-profile-symbol-list"]
    use = f"-fprofile-sample-use={convert(*folded, tmp_path / 'prof', *flags)}"
    ir = run(*command, use, "-S", "-emit-llvm", "-o-", "both.c", cwd=tmp_path).stdout
    (other,) = {"early", "late"} - {kept}
    assert entry_count(ir, kept) == pytest.approx(60, abs=1) and entry_count(ir, other) == -1


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_discarded_function_never_appears(linker, tmp_path):
    recipe = Build("calls", flags=f"-O2 {DROP_UNUSED} -fuse-ld={linker}")
    binary, recording = build_and_record(recipe)
    assert "numbers_unused" in run("llvm-dwarfdump-22", binary).stdout
    flags = ["--fill-zero-for-all-funcs", "--populate-profile-symbol-list"]
    profile = convert(binary, recording, tmp_path / "prof", *flags)
    shown = run(PROFDATA, "show", "--sample", "--show-prof-sym-list", profile).stdout
    assert "numbers_sum" in shown and "numbers_unused" not in shown


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-22 -gdwarf-4", "clang-22 -gsplit-dwarf"])
def test_a_long_discarded_section_takes_no_counts(compiler, linker, tmp_path):
    """Placed at address 0, the unused functions reach over main, which is of the same unit."""
    lines = ["volatile int sink;"]
    lines += [f"void unused{i}(int n) {{ while (n--) sink += {i}; }}" for i in range(600)]
    lines += ['__attribute__((section(".text.hot"))) int main(int n, char **words) {']
    lines += [*(f"sink += n * {i};" for i in range(60)), "}"]
    (tmp_path / "long.c").write_text("\n".join(lines))
    run(*compiler.split(), "-O1", "-g", "-c", "long.c", cwd=tmp_path)

    def profile_of(name, *flags):
        binary = tmp_path / name
        run("clang-22", f"-fuse-ld={linker}", *flags, "long.o", "-o", binary, cwd=tmp_path)
        recording = recording_of_addresses(binary, runtime_addresses(binary)[0], tmp_path)
        text = convert_to_text(binary, recording, tmp_path, "--fill-zero-for-all-funcs")
        return functions_of(text)

    assert profile_of("trimmed", "-Wl,--gc-sections") == {"main": profile_of("whole")["main"]}


def ir_with_profile(recipe, profile):
    """As it is just after clang has applied the profile, which is before it renames anything."""
    flags = [f"-fprofile-sample-use={profile}", "-mllvm", "-print-after=sample-profile", "-w"]
    folder = profile.parent
    return run(*recipe.command, *flags, "-c", *recipe.sources, cwd=folder).stderr


def entry_count(ir, function):
    """clang adds 1 to the head count, and gives -1 to a function that it finds no profile for."""
    found = re.search(rf"(?ms)^define [^\n]*@{function}[.\w]*\([^\n]* !prof (!\d+) (.*)", ir)
    count = re.search(rf'(?m)^{found[1]} = !{{!"function_entry_count", i64 (-?\d+)', found[2])
    return int(count[1])


SPECIALIZE = "-O3 -mllvm -force-specialization"
RENAMING_BUILDS = {
    "adjust.llvm.": BUILDS["c-thinlto"],
    "_ZL9fibonaccij.__uniq.": BUILDS["c-unique-names"],
    "machine_run.__part.": BUILDS["c-block-sections"],
    "machine_run.cold": BUILDS["c-gcc"],
    "machine_settle.part.": BUILDS["c-gcc"],
    "adjust.lto_priv.": Build("calls", "gcc", "-O2 -flto -flto-partition=max"),
    "reads_one_member.isra.": Build("clones", "gcc", "-O3"),
    "takes_callback.constprop.": Build("clones", "gcc", "-O3"),
    "takes_callback.specialized.": Build("clones", flags=SPECIALIZE),
}


@pytest.mark.parametrize("symbol", RENAMING_BUILDS)
def test_clang_finds_a_function_whose_symbol_has_a_suffix(symbol, tmp_path):
    recipe = RENAMING_BUILDS[symbol]
    binary, recording = build_and_record(recipe)
    assert symbol in run("llvm-nm-22", binary).stdout
    profile = convert(binary, recording, tmp_path / "prof")
    rebuild = recipe if "clang" in recipe.compiler else Build(recipe.name)
    assert entry_count(ir_with_profile(rebuild, profile), symbol.partition(".")[0]) > 0


@pytest.mark.parametrize("compiler", ["clang++-19", "clang++-22"])
def test_clang_applies_the_counts_of_a_resumed_coroutine(compiler, tmp_path):
    name = "_Z8count_upj"
    recipe = Build("coroutine", compiler, "-O2 -std=c++20")
    program = build(recipe)
    assert f"{name}.resume" in run("llvm-nm-22", program.binary).stdout
    recording = record(program, flags=EVERY_BRANCH)
    theirs = functions_of(profgen_text(program.binary, tmp_path, "--perfdata", recording))
    ours = functions_of(convert_to_text(program.binary, recording, tmp_path))

    assert [each for each in ours if each.startswith(f"{name}.")] == []
    assert ours[name][0] == sum(theirs[each][0] for each in theirs if each.startswith(name))
    flags = [f"-fprofile-sample-use={tmp_path}/hwpgo.txt", "-Rpass-analysis=sample-profile"]
    remarks = run(*recipe.command, *flags, "-c", *recipe.sources, cwd=tmp_path).stderr
    assert re.search(r"Applied 25 samples.*\n.*result = result \* 3", remarks)


def build_with_odd_file(folder, *flags):
    """The program `calls`, with machine.c compiled differently."""
    recipe = Build("calls")
    main, machine, numbers = recipe.sources
    run(*recipe.command, *flags, "-c", machine, cwd=folder)
    run(*recipe.command, main, "machine.o", numbers, "-o", "calls", cwd=folder)
    binary = folder / "calls"
    return binary, recording_of_stacks(binary, made_up_stacks(binary, 1), folder)


def test_code_without_dwarf_is_named(tmp_path):
    text = messages(*build_with_odd_file(tmp_path, "-g0"), tmp_path)
    assert re.search(r"no debug info\n +\d+ +[\d.]+% +machine_run\n", text)
    assert "numbers_" not in text and "line tables" not in text


def test_binary_without_dwarf_names_its_hottest_symbols(binary, tmp_path):
    bare = tmp_path / "calls"
    run("llvm-objcopy-22", "--strip-debug", binary, bare)
    symbols = runtime_addresses(bare)[1]
    addresses = [symbols[0]] * (3 * len(symbols) + 1) + symbols[1:]
    text = refusal(bare, recording_of_addresses(bare, addresses, tmp_path), tmp_path)
    first_name = run("llvm-objdump-22", "-d", "--section=.text", bare).stdout.split("<")[1]
    assert re.search(rf"no debug info\n +\d+ +7\d\.\d% +{first_name.split('>')[0]}\n", text)
    assert f"and {len(symbols) - 5} more symbols" in text


@pytest.mark.parametrize(
    "recipe, remedy",
    [
        (Build("calls", flags="-O2 -fno-debug-info-for-profiling"), "-fdebug-info-for-profiling"),
        (BUILDS["c-clang19-dwarf3-lld"], "DWARF 4"),
        (Build("shapes", "g++", "-O2 -g1"), "compile with -g$"),
    ],
)
def test_thin_debug_info_gets_its_remedy(recipe, remedy, tmp_path):
    assert re.search(f"(?m)warning: .*{remedy}", messages(*build_and_record(recipe), tmp_path))


@pytest.mark.parametrize("name", ["c-clang22", "c-line-tables", "c-gcc", "cxx-clang22", "cxx-gcc"])
def test_good_build_draws_no_warning(name, tmp_path):
    assert "warning" not in messages(*build_and_record(BUILDS[name]), tmp_path)


@pytest.mark.parametrize("count", [6, 500])
def test_smaller_foreign_binary_is_refused(count, binary, tmp_path):
    instructions, _ = runtime_addresses(binary)
    stacks = [range_between(each, each) for each in instructions[-count:]]
    foreign = shutil.copy(build(Build("twins")).binary, tmp_path / binary.name)
    text = refusal(foreign, recording_of_stacks(binary, stacks, tmp_path), tmp_path)
    assert "outside the binary's code" in text and "different build" in text


def test_addresses_inside_instructions_reveal_another_build(binary, tmp_path):
    instructions, _ = runtime_addresses(binary)
    starts = set(instructions)
    addresses = [each + 1 for each in instructions[:-1] if each + 1 not in starts]
    recording = recording_of_addresses(binary, addresses, tmp_path)
    assert "different build" in refusal(binary, recording, tmp_path)


def test_matching_build_id_is_never_called_a_different_build(binary, recording, tmp_path):
    data = PerfData.read(recording)
    for sample in data.samples[::2]:
        sample.branches = tuple(each._replace(source=each.source + 1) for each in sample.branches)
    text = refusal(binary, data.write(tmp_path / "patched.data"), tmp_path)
    assert "its build id matches" in text and "different build" not in text

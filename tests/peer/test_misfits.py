"""Samples that the binary's instructions cannot have made are refused, with no build id to tell."""

import re
import shutil

import pytest

from support.aarch64 import ArmBuild, Emulation, samples_of
from support.counts_file import EVENT, MODULE, TOTALS, counts_file, record as counts_record
from support.made_up import recording_of_stacks, runtime_addresses
from support.perf_data import PerfData
from support.perf_records import Branch
from support.profgen import SCRIPT_BASE, profgen_text
from support.programs import EVERY_BRANCH, Build, trace
from support.tools import convert_to_text, hwpgo, perf_script, refusal, run


def build_without_id(folder, source):
    (folder / "numbers.c").write_text(source)
    recipe = Build("calls")
    main, machine, numbers = recipe.sources
    flags = ["-Wl,--build-id=none", "-I", numbers.parent, "-o", "calls"]
    run(*recipe.command, *flags, main, machine, "numbers.c", cwd=folder)
    return folder / "calls"


def test_rebuild_that_moves_only_some_of_the_sampled_code(tmp_path):
    source = Build("calls").sources[2].read_text()
    binary = build_without_id(tmp_path, source)
    recording = trace(tmp_path / "perf.data", binary)
    assert convert_to_text(binary, recording, tmp_path) == profgen_text(
        binary, tmp_path, "--perfdata", recording
    )
    build_without_id(tmp_path, '__asm__(".text; .fill 48, 1, 0x90");\n' + source)
    text = refusal(binary, recording, tmp_path)
    assert 0 < float(re.search(r"([\d.]+)% of the sampled addresses do not fit", text)[1]) < 50
    forced = hwpgo("convert", "--binary", binary, "--ignore-build-id", "-o", "-", recording)
    assert "warning" in forced.stderr and "different build" in forced.stderr


def test_rebuild_where_every_address_is_an_instruction(tmp_path):
    emulation = Emulation(ArmBuild(link_flags="-Wl,--build-id=none").build())
    recording = emulation.write_recording(samples_of(emulation.stacks()), tmp_path)
    other = ArmBuild(flags="-falign-functions=32", link_flags="-Wl,--build-id=none").build()
    rebuilt = shutil.copy(other, tmp_path / emulation.binary.name)
    assert "different build" in refusal(rebuilt, recording, tmp_path)


def test_stray_records_are_no_misfit(binary, recording, tmp_path):
    data = PerfData.read(recording)
    data.features.clear()
    for index, sample in enumerate(data.samples[::2]):
        first, *others = sample.branches
        sample.branches = (first._replace(source=first.source + 1 + index % 40), *others)
    case = data.write(tmp_path / "stray.data")
    assert convert_to_text(binary, case, tmp_path) == profgen_text(
        binary, tmp_path, "--perfdata", case
    )


WAYS_OVER_DATA = {
    "jump": "jmp 1f; DATA; 1:",
    "call": "call 1f; DATA; 1: pop %rdx",
    "return": "test %rsp,%rsp; jnz 1f; ret; DATA; 1:",
    "backward": "jmp 3f; DATA; 1: dec %ecx; imul $7,%eax,%eax; 3: cmp $2,%ecx; jg 1b",
}


@pytest.mark.parametrize("way", WAYS_OVER_DATA)
@pytest.mark.parametrize("data", ["0x48, 0xb8, 1", "0x06, 0xe8"])
def test_data_among_instructions_is_no_misfit(way, data, tmp_path):
    start = WAYS_OVER_DATA[way].replace("DATA", f".byte {data}")
    (tmp_path / "spin.s").write_text(
        f".globl spin\nspin: mov $9,%ecx; {start}\n"
        "2: imul $77,%eax,%eax; dec %ecx; jnz 2b; ret\n"
        '.section .note.GNU-stack,"",@progbits\n'
    )
    (tmp_path / "main.c").write_text(
        "void spin(void);\nint main(void)\n{\nfor (int i = 0; i < 50; i++)\nspin();\n}\n"
    )
    flags = ["-Wl,--build-id=none", "main.c", "spin.s", "-o", "app"]
    run(*Build("calls").command, *flags, cwd=tmp_path)
    recording = trace(tmp_path / "perf.data", tmp_path / "app", flags=EVERY_BRANCH)
    for evidence in ([], ["--addresses-only"]):
        result = hwpgo("convert", "--binary", tmp_path / "app", *evidence, "-o", "-", recording)
        assert "not fit" not in result.stderr and "not at an instruction" not in result.stderr


@pytest.mark.parametrize("way", ["jmp 3f", "lea 1f(%%rip),%%rdx; jmp *%%rdx"])
def test_data_in_a_function_changes_no_count(way, tmp_path):
    """The code after the data is reached only from below, or through a register."""

    def built(name, data):
        loop = f"mov $9,%%ecx; {way}; .byte {data}; 1: dec %%ecx; 3: test %%ecx,%%ecx; jg 1b"
        (tmp_path / "main.c").write_text(
            "volatile int sink;\nint main(void)\n{\nfor (int i = 0; i < 50; i++) {\n"
            f'__asm__ volatile("{loop}" ::: "rcx", "rdx");\nsink = i;\n}}\n}}\n'
        )
        binary = tmp_path / name
        run(*Build("calls", flags="-O1").command, "main.c", "-o", binary, cwd=tmp_path)
        return binary, trace(tmp_path / f"{name}.data", binary, flags=EVERY_BRANCH)

    with_nops, recording = built("nops", "0x90, 0x90")
    expected = profgen_text(with_nops, tmp_path, "--perfdata", recording)
    assert convert_to_text(*built("data", "0x48, 0xb8"), tmp_path) == expected


def link_addresses_of(binary, mnemonics):
    listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", binary).stdout
    return {int(at, 16) for at in re.findall(rf"(?m)^ *(\w+):\s+(?:{mnemonics})", listing)}


FILTERS = {
    "any_call": "call",
    "any_ret": "ret",
    "any_call,any_ret": "call|ret",
    "cond": "j(?!mp)",
    "cond,any_call": "j(?!mp)|call",
    "cond,any_call,any_ret": "j(?!mp)|call|ret",
}


def script_of(binary, recording, mnemonics, folder):
    """As perf prints a recording in which only those instructions' branches were kept."""
    data = PerfData.read(recording)
    text = data.mapping_of(binary)
    kept = {at + text.start - text.file_offset for at in link_addresses_of(binary, mnemonics)}
    for sample in data.samples:
        sample.branches = tuple(each for each in sample.branches if each.source in kept)
    fields = ("--show-mmap-events", "-F", "pid,tid,event,ip,brstack")
    script = folder / f"{len(mnemonics)}.script"
    script.write_text("\n".join(perf_script(data.write(folder / "filtered.data"), *fields)) + "\n")
    return script


@pytest.mark.parametrize("name", FILTERS)
def test_text_with_only_some_kinds_of_branch(name, binary, recording, tmp_path):
    without = convert_to_text(binary, script_of(binary, recording, "(?!)", tmp_path), tmp_path)
    script = script_of(binary, recording, FILTERS[name], tmp_path)
    result = hwpgo("convert", "--binary", binary, "--format=text", "-o", "-", script)
    assert result.stdout == without and "only calls or some other kinds" in result.stderr
    assert "lack some branches" in refusal(binary, script, tmp_path, "--skip-symbolization")


def test_ranges_that_keep_crossing_a_call_are_refused(binary, tmp_path):
    instructions, _ = runtime_addresses(binary)
    calls = {SCRIPT_BASE + at for at in link_addresses_of(binary, "call")}
    call = next(each for each in instructions if each in calls)
    after = min(each for each in calls if each > call)
    stack = (Branch(after, 1), Branch(1, call))
    recording = recording_of_stacks(binary, [stack] * 10, tmp_path)
    assert "lack some branches" in refusal(binary, recording, tmp_path)


def test_counts_that_lose_samples_are_refused(binary, tmp_path):
    path = tmp_path / "short.counts"
    path.write_bytes(counts_file(
        counts_record(TOTALS, 0, 10, 0, 1, 0),
        counts_record(EVENT, b"cycles\0", 0, 10, 10, 0, 0, 0),
        counts_record(MODULE, bytes(binary) + b"\0", 0, 0, 0, 0, 6, 6, 1, 1, 0),
    ))
    assert "only 6 of their 10 samples" in refusal(binary, path, tmp_path)

"""clang and lld apply Propeller's files, and the order of blocks scores well."""

import random
import re
import shutil
import struct
from dataclasses import replace

import pytest

from support.aarch64 import ArmBuild, Emulation, samples_of
from support.counts_file import count, number
from support.layout import (
    address_map,
    best_score,
    clusters,
    ext_tsp_score,
    follows,
    functions_by_address,
    order_graphs,
    propeller,
)
from support.programs import EVERY_BRANCH, Build, Program, build, build_and_record, record
from support.tools import HWPGO, hwpgo, refusal, run

MAP = "-O2 -fno-pie -no-pie -ffunction-sections -fbasic-block-address-map -fuse-ld=lld"
UNIQUE = "-g0 -funique-internal-linkage-names"
# The names that ThinLTO gives to static functions depend on the folder in the debug info.
LTO = "-ffile-compilation-dir=. -flto=thin -Wl,--lto-basic-block-address-map"
PLAIN = Build("calls", flags=f"{MAP} {UNIQUE}")
SECTION = ".llvm_bb_addr_map"


def executed(binary, folder):
    """The addresses of the instructions that ran, according to callgrind."""
    output = folder / "callgrind.out"
    flags = ("--dump-instr=yes", "--compress-pos=no", f"--callgrind-out-file={output}")
    run("valgrind", "--tool=callgrind", *flags, binary)
    return {int(found, 16) for found in re.findall(r"(?m)^0x(\w+) ", output.read_text())}


def rebuild(recipe, files, folder):
    flags = f"-fbasic-block-sections=list={files[0]} -Wl,--symbol-ordering-file={files[1]}"
    if "-flto" in recipe.flags:
        flags += f" -Wl,--lto-basic-block-sections={files[0]}"
    folder.mkdir()
    result = run(*recipe.command, *flags.split(), *recipe.sources, "-o", folder / "new")
    assert "no such symbol" not in result.stderr
    return folder / "new"


def exact_layout(recipe, folder):
    program = build(recipe)
    return program.binary, propeller(program.binary, record(program, flags=EVERY_BRANCH), folder)


@pytest.mark.parametrize(
    "recipe",
    [
        PLAIN,
        Build("calls", "clang-19", f"{MAP} {UNIQUE}"),
        Build("calls", flags=f"{MAP} -gdwarf-4"),
        Build("calls", flags=f"{MAP} -gdwarf-4 {LTO}"),
        Build("calls", "clang-19", f"{MAP} {UNIQUE} {LTO}"),
        Build("shapes", "clang++-22", f"{MAP} {UNIQUE}"),
    ],
    ids=["clang22", "clang19", "namesakes", "namesakes-thinlto", "clang19-thinlto", "c++"],
)
def test_the_rebuilt_program_has_the_layout(recipe, tmp_path):
    _, files = exact_layout(recipe, tmp_path)
    new = rebuild(recipe, files, tmp_path / "new")
    ran, functions = executed(new, tmp_path), address_map(new)
    hot_parts = [(name, [block.id for block in ranges[0]]) for name, ranges in functions]
    for _, names, ids in clusters(files[0]):
        assert any((name, ids) in hot_parts for name in names)
    cold = [block for _, ranges in functions for part in ranges[1:] for block in part]
    assert len(cold) > 5
    assert not [block for block in cold if block.size and block.start in ran]
    order = [name for name in files[1].read_text().split() if name in dict(functions)]
    order = [name for name in order if not re.search(r"[CD][012]E", name)]
    assert follows(order, functions_by_address(new))


def test_the_clusters_hold_just_the_blocks_that_ran(tmp_path):
    binary, files = exact_layout(PLAIN, tmp_path)
    ran = executed(binary, tmp_path)
    expected = {
        name: {block.id for block in blocks if block.start in ran}
        for name, (blocks,) in address_map(binary)
        if blocks[0].start in ran
    }
    assert {name: set(ids) for _, (name,), ids in clusters(files[0])} == expected


def test_a_program_that_propeller_has_laid_out_gives_the_same_blocks_again(tmp_path):
    _, files = exact_layout(PLAIN, tmp_path)
    first = {name: set(ids) for _, (name,), ids in clusters(files[0])}
    split = replace(PLAIN, flags=f"{PLAIN.flags} -fbasic-block-sections=list={files[0]}")
    (tmp_path / "again").mkdir()
    binary, files = exact_layout(split, tmp_path / "again")
    assert any(len(ranges) > 1 for _, ranges in address_map(binary))
    assert {name: set(ids) for _, (name,), ids in clusters(files[0])} == first


def test_namesakes_without_debug_info_are_left_alone(tmp_path):
    binary, recording = build_and_record(Build("calls", flags=f"{MAP} -g0"))
    files = ("-o", tmp_path / "clusters", "--symbol-order", tmp_path / "order")
    result = hwpgo("convert", "--binary", binary, "--format=propeller", *files, recording)
    assert "-funique-internal-linkage-names" in result.stderr
    assert "ranges dropped: another function has the same name" in result.stderr
    assert ["adjust"] not in [names for _, names, _ in clusters(tmp_path / "clusters")]
    assert (tmp_path / "order").read_text().split().count("adjust") == 1


def test_copies_that_the_linker_folded_are_no_namesakes(tmp_path):
    halve = "static int halve(int x) { while (x > 9) x /= 2; if (x < 0) x = 5; return x; }"
    (tmp_path / "a.c").write_text(halve + "int other(int x) { return halve(x); }")
    main = "int main(void) { for (int i = 0; i < 50; i++) halve(other(i) + i); }"
    (tmp_path / "b.c").write_text(halve + "int other(int);" + main)
    command = ("clang-22", *MAP.split(), "-O0", "-Wl,--icf=all", "a.c", "b.c", "-o")
    binary = tmp_path / "folded"
    run(*command, binary, cwd=tmp_path)
    files = propeller(binary, record(Program(binary, binary), flags=EVERY_BRANCH), tmp_path)
    (ids,) = [ids for _, names, ids in clusters(files[0]) if names == ["halve"]]
    run(*command, "new", f"-fbasic-block-sections=list={files[0]}", cwd=tmp_path)
    run(tmp_path / "new")
    hot_parts = [ranges[0] for name, ranges in address_map(tmp_path / "new") if name == "halve"]
    assert {tuple(block.id for block in part) for part in hot_parts} == {tuple(ids)}


@pytest.mark.parametrize("flags", ["", "-gsplit-dwarf"])
def test_only_namesakes_are_given_their_source(flags, tmp_path):
    recipe = Build("calls", flags=f"{MAP} {flags}")
    files = propeller(*build_and_record(recipe), tmp_path)
    named = [(source, names) for source, names, _ in clusters(files[0]) if source]
    assert named == [(str(source), ["adjust"]) for source in recipe.sources[1:]]


def encoded(functions, version, features=0):
    """As the description of the section in LLVM's Extensions.rst has it."""
    data = b""
    for _, (blocks,) in functions:
        data += struct.pack("<BH" if version >= 5 else "<BB", version, features)
        data += struct.pack("<Q", blocks[0].start) + number(len(blocks))
        end = blocks[0].start
        for block in blocks:
            data += number(block.id) if version >= 2 else b""
            data += number(block.start - end)
            size = number(block.size)
            data += b"\1" + size + b"\0" if features & 0x20 else size
            data += number(block.is_landing_pad << 2 | block.falls_through << 3)
            data += b"HASHHASH" if features & 0x40 else b""
            end = block.start + block.size
        if features & 0x87 == 0x87:
            data += number(2**40) + len(blocks) * (number(2**50) + bytes([7, 1, 0, 9, 3]))
    return data


def with_map(binary, data, folder):
    (folder / "map").write_bytes(data)
    run("llvm-objcopy-22", f"--update-section={SECTION}={folder}/map", binary, folder / binary.name)
    return folder / binary.name


@pytest.mark.parametrize("version, features", [(1, 0), (2, 0), (3, 0x20), (4, 0x60), (5, 0xE7)])
def test_every_version_of_the_map(version, features, tmp_path):
    binary, recording = build_and_record(PLAIN)
    functions = address_map(binary)
    expected = clusters(propeller(binary, recording, tmp_path)[0])
    if version == 1:
        places = {name: [block.id for block in blocks] for name, (blocks,) in functions}
        expected = [(m, f, [places[f[0]].index(each) for each in c]) for m, f, c in expected]
    changed = with_map(binary, encoded(functions, version, features), tmp_path)
    read_back = address_map(changed, 19 if version == 1 else 22)
    assert encoded(read_back, version, features) == encoded(functions, version, features)
    assert clusters(propeller(changed, recording, tmp_path)[0]) == expected


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("clang-22", "-mllvm -pgo-analysis-map=all -mllvm -emit-bb-hash"),
        ("clang-19", "-mllvm -pgo-analysis-map=func-entry-count,br-prob"),
        ("clang-22", "-fuse-ld=bfd -Wl,--gc-sections"),
        ("clang-22", f"-Wl,--compress-sections={SECTION}=zlib --ld-path=/usr/bin/ld.lld-22"),
    ],
)
def test_other_maps_of_the_same_code(compiler, flags, tmp_path):
    def blocks_of(more):
        _, files = exact_layout(Build("calls", compiler, f"{PLAIN.flags} {more}"), tmp_path)
        return sorted(clusters(files[0]))

    assert blocks_of(flags) == blocks_of("")


def refused(binary, recording, folder):
    return refusal(binary, recording, folder, "--format=propeller", "--symbol-order", folder / "ld")


def test_maps_that_are_unknown_damaged_or_absent(tmp_path):
    binary, recording = build_and_record(PLAIN)
    data = encoded(address_map(binary), 5)
    for changed, complaint in [
        (data + b"\6" + data[1:], "has version 6, and only versions 1 to 5"),
        (b"\5\0\1" + data[3:], "unknown features 0x100"),
        (data[:-1], "damaged in the function at offset"),
        (data[:11] + number(2**32 - 1) + data[12:], "damaged in the function at offset 0"),
    ]:
        assert complaint in refused(with_map(binary, changed, tmp_path), recording, tmp_path)
    assert "-fbasic-block-address-map" in refused(*build_and_record(Build("calls")), tmp_path)
    unversioned = Build("calls", "clang-14", "-O2 -fbasic-block-sections=labels")
    assert "has version 0" in refused(*build_and_record(unversioned), tmp_path)


def test_a_map_with_changed_bytes_ends_in_a_result_or_an_error(tmp_path):
    binary, recording = build_and_record(PLAIN)
    data, chance = encoded(address_map(binary), 5, 0x20), random.Random(0)
    copy = with_map(binary, data, tmp_path)
    contents = copy.read_bytes()
    files = ("-o", tmp_path / "clusters", "--symbol-order", tmp_path / "order")
    statuses = set()
    for _ in range(100):
        changed = bytearray(data)
        changed[chance.randrange(len(data))] = chance.choice([0, 1, 0x7F, 0xFF])
        copy.write_bytes(contents.replace(data, changed))
        command = (HWPGO, "convert", "--binary", copy, "--format=propeller", *files, recording)
        statuses.add(run("sh", "-c", '"$@"; echo $?', "sh", *command).stdout)
        for _, _, ids in clusters(tmp_path / "clusters") if statuses == {"0\n"} else ():
            assert len(set(ids)) == len(ids)
    assert statuses == {"0\n", "1\n"}


def test_aarch64(tmp_path):
    recipe = ArmBuild("-ffunction-sections -fbasic-block-address-map")
    binary = recipe.build()
    emulation = Emulation(binary)
    recording = emulation.write_recording(samples_of(emulation.stacks()), tmp_path)
    files = propeller(binary, recording, tmp_path)
    new = replace(recipe, flags=f"{recipe.flags} -fbasic-block-sections=list={files[0]}").build()
    assert Emulation(new).addresses
    hot_parts = {name: [block.id for block in ranges[0]] for name, ranges in address_map(new)}
    (ids,) = [ids for _, names, ids in clusters(files[0]) if names == ["machine_run"]]
    # What a jump table leads to stays beside it on AArch64, even if it is cold.
    assert len(ids) > 5 and [each for each in hot_parts["machine_run"] if each in ids] == ids


def random_graph(chance, block_count):
    sizes = [chance.choice([2, 5, 12, 40, 300]) for _ in range(block_count)]
    edges = {(chance.randrange(block), block): 1 for block in range(1, block_count)}
    edges |= {(chance.randrange(block_count), chance.randrange(block_count)): 1 for _ in sizes[::2]}
    return sizes, {edge: int(10 ** chance.uniform(0, 4)) for edge in edges}


def test_small_graphs_get_nearly_the_best_score_there_is(tmp_path):
    chance = random.Random(0)
    graphs = [random_graph(chance, chance.randrange(3, 8)) for _ in range(100)]
    shares = []
    for (sizes, edges), order in zip(graphs, order_graphs(graphs, tmp_path), strict=True):
        assert order[0] == 0 and sorted(order) == list(range(len(sizes)))
        sizes = dict(enumerate(sizes))
        shares.append(ext_tsp_score(order, sizes, edges) / best_score(sizes, edges))
    assert min(shares) > 0.99 and sum(share > 1 - 1e-9 for share in shares) >= 95


def test_a_shuffled_path_and_a_huge_switch(tmp_path):
    chance = random.Random(0)
    path = [0, *chance.sample(range(1, 400), 399)]
    shuffled = [8] * 400, {edge: 100 for edge in zip(path, path[1:])}
    cases = range(2, 5000)
    switch = [8] * 5000, {(0, 1): 1} | {(1, n): n for n in cases} | {(n, 1): n for n in cases}
    first, second = order_graphs([shuffled, switch], tmp_path)
    assert first == path
    assert sorted(second) == list(range(5000)) and second[second.index(1) + 1] > 4990


def test_counts_and_a_folder(tmp_path):
    binary, recording = build_and_record(PLAIN)
    expected = [file.read_text() for file in propeller(binary, recording, tmp_path)]
    flags = ("--binary", binary, "--format=propeller", "--output-dir", tmp_path / "all")
    hwpgo("emit", *flags, count(tmp_path / "counts", recording))
    assert [file.read_text() for file in sorted(tmp_path.glob("all/calls.*"))] == expected


@pytest.fixture
def drop_in(tmp_path):
    """Runs create_llvm_prof on a build with debug info, and gives the clusters."""
    binary, recording = build_and_record(Build("calls", flags=MAP))
    (tmp_path / "create_llvm_prof").symlink_to(HWPGO)
    shutil.copy(recording, tmp_path / "perf.data")

    def call(*flags):
        files = (f"--binary={binary}", "--out=cc.txt", "--propeller_symorder=ld.txt")
        result = run("./create_llvm_prof", "--format=propeller", *files, *flags, cwd=tmp_path)
        return clusters(tmp_path / "cc.txt"), result.stderr

    return call, binary, recording


def test_create_llvm_prof(drop_in, tmp_path):
    call, binary, recording = drop_in
    files = propeller(binary, recording, tmp_path)
    found, messages = call("--propeller_call_chain_clustering", "--propeller_chain_split")
    assert found == clusters(files[0]) and (tmp_path / "ld.txt").read_text() == files[1].read_text()
    assert call(f"--profiled_binary_name={binary}")[0] == found

    (tmp_path / "list").write_text(f"# both\r\nperf.data\r\n\r\n{recording}\r\n")
    samples = int(re.search(r"(\d+) read", messages)[1])
    for flag in ("--profile=@list", f"--profile=perf.data;{recording}"):
        assert f" {2 * samples} read" in call(flag)[1]
    assert all(source.endswith(".c") for source, _, _ in call("--propeller_output_module_name")[0])


def test_create_llvm_prof_only_splits_or_only_orders(drop_in, tmp_path):
    call, binary, _ = drop_in

    def blocks(*flags):
        return {names[0]: ids for _, names, ids in call(*flags)[0]}["machine_run"]

    present = [block.id for block in dict(address_map(binary))["machine_run"][0]]
    hot = blocks()
    assert blocks("--propeller_split_only") == [each for each in present if each in hot] != hot
    assert blocks("--propeller_layout_only") == hot + [each for each in present if each not in hot]
    assert ".cold" not in (tmp_path / "ld.txt").read_text()

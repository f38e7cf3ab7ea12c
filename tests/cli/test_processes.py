"""However samples are spread over processes, the profile is the one a single process would give.

Expected profiles are llvm-profgen's, for a script in which all samples come from one process.
"""

import itertools
from dataclasses import replace

import pytest

from support.history import OTHER_FILE, PAGE, History, write_records
from support.perf_data import PerfData
from support.perf_records import FINISHED_ROUND, Sample
from support.profgen import profile_of_one_process, stacks_rebased_by_perf
from support.programs import Build, build, build_and_record, record
from support.tools import convert_to_text

pytestmark = pytest.mark.parity

# Real process trees. perf works out which module each address lay in.


def assert_equals_one_process(binary, recording, folder):
    expected = profile_of_one_process(binary, stacks_rebased_by_perf(binary, recording), folder)
    assert convert_to_text(binary, recording, folder) == expected


@pytest.mark.parametrize("flags", ["-O2", "-O2 -no-pie -fuse-ld=lld"], ids=["pie", "fixed"])
@pytest.mark.parametrize(
    "arrangement, threads",
    [("fork", 4), ("exec", 1), ("spawn", 4), ("threads", 4), ("orphan", 2)],
)
def test_traced_process_tree(arrangement, threads, flags, tmp_path):
    program = build(Build("family", flags=flags))
    recording = record(program, arrangement)
    assert len({sample.tid for sample in PerfData.read(recording).samples}) >= threads
    assert_equals_one_process(program.binary, recording, tmp_path)


@pytest.mark.parametrize("build_ids", ["header", "mmap"])
def test_traced_plugins_that_take_turns_at_one_address(build_ids, tmp_path):
    plugins = [
        build(Build("plugin", flags=f"{level} -shared -fPIC")).binary for level in ("-O1", "-O2")
    ]
    host = build(Build("family"))
    recording = record(host, "plugins", *plugins, plugins[0], flags=["--build-ids", build_ids])
    first, second = (PerfData.read(recording).mapping_of(plugin) for plugin in plugins)
    assert first.start == second.start
    for plugin in plugins:
        assert_equals_one_process(plugin, recording, tmp_path)


# Made-up histories, for what a real run cannot be made to do on demand.

HERE, THERE, YONDER = 0x555500000000, 0x566600123000, 0x7F0000456000
PARENT, CHILD, GRANDCHILD, STRANGER, THREAD = 100, 101, 102, 200, 110


def fork_without_exec(history):
    history.launch(PARENT, HERE)
    history.fork(PARENT, CHILD)
    history.fork(CHILD, GRANDCHILD)
    for pid in (GRANDCHILD, PARENT, CHILD):
        history.run_binary(pid, HERE)


def mappings_after_a_fork_are_private(history):
    history.launch(PARENT, HERE)
    history.fork(PARENT, CHILD)
    history.map_other(PARENT, HERE)
    history.map_binary(CHILD, THERE)
    history.map_binary(PARENT, YONDER)
    for base in (HERE, THERE):
        history.run_binary(CHILD, base)
        history.run_other(PARENT, base)
    history.run_other(CHILD, YONDER)
    history.run_binary(PARENT, YONDER)


def exec_forgets_mappings(history):
    history.launch(PARENT, HERE)
    history.fork(PARENT, CHILD)
    history.run_binary(PARENT, HERE)
    history.launch_other(PARENT, THERE)
    history.run_other(PARENT, HERE)
    history.run_binary(CHILD, HERE)
    history.launch(PARENT, THERE)
    history.run_binary(PARENT, THERE)


def renaming_is_no_exec(history):
    history.launch(PARENT, HERE)
    history.run_binary(PARENT, HERE)
    history.rename(PARENT)
    history.run_binary(PARENT, HERE)


def threads_share_mappings(history):
    history.launch(PARENT, HERE)
    history.start_thread(PARENT, THREAD)
    history.map_binary(PARENT, THERE, tid=THREAD)
    history.map_binary(PARENT, YONDER)
    history.run_binary(PARENT, YONDER, tid=THREAD)
    history.fork(PARENT, CHILD, parent_tid=THREAD)
    history.exit(PARENT, tid=THREAD)
    history.run_binary(PARENT, THERE)
    history.run_binary(CHILD, THERE)


def thread_outlives_the_main_thread(history):
    history.launch(PARENT, HERE)
    history.start_thread(PARENT, THREAD)
    history.run_binary(PARENT, HERE)
    history.exit(PARENT)
    history.run_binary(PARENT, HERE, tid=THREAD)


def orphan_outlives_its_parents_pid(history):
    history.launch(PARENT, HERE)
    history.fork(PARENT, CHILD)
    history.exit(PARENT)
    history.run_binary(CHILD, HERE)
    history.fork(STRANGER, PARENT)
    history.launch_other(PARENT, HERE)
    history.run_other(PARENT, HERE)
    history.run_binary(CHILD, HERE)


def one_pie_at_several_addresses(history):
    places = {PARENT: HERE, CHILD: THERE, GRANDCHILD: HERE + PAGE}
    for pid, base in places.items():
        history.launch(pid, base)
    history.launch_other(STRANGER, HERE)
    for _ in range(2):
        for pid, base in places.items():
            history.run_binary(pid, base)
        history.run_other(STRANGER, HERE)


def library_is_replaced_and_comes_back(history):
    history.launch_other(PARENT, YONDER)
    history.run_other(PARENT, HERE)
    for base in (HERE, THERE, HERE):
        history.map_binary(PARENT, base)
        history.run_binary(PARENT, base)
        history.map_other(PARENT, base)
        history.run_other(PARENT, base)


def new_mappings_trim_old_ones(history):
    text_end = history.text.file_offset + history.text.length
    history.exec(PARENT)
    history.map_range(PARENT, HERE - PAGE, text_end + 3 * PAGE, OTHER_FILE)
    history.map_range(PARENT, HERE, text_end + PAGE, history.text.path)
    history.run_binary(PARENT, HERE)
    history.map_range(PARENT, HERE, history.text.file_offset, "//anon")
    history.run_binary(PARENT, HERE)
    history.map_range(PARENT, HERE + text_end, PAGE, "//anon")
    history.run_binary(PARENT, HERE)


def pid_is_reused(history):
    history.launch(PARENT, HERE)
    history.launch_other(STRANGER, THERE)
    for _ in range(2):
        history.fork(PARENT, CHILD)
        history.run_binary(CHILD, HERE)
        history.exit(CHILD)
        history.fork(STRANGER, CHILD)
        history.run_other(CHILD, HERE)
        history.launch(CHILD, THERE)
        history.run_binary(CHILD, THERE)
        history.exit(CHILD)


def pid_is_reused_after_a_lost_exit(history):
    history.launch(CHILD, HERE)
    history.run_binary(CHILD, HERE)
    history.launch_other(STRANGER, THERE)
    history.fork(STRANGER, CHILD)
    history.run_other(CHILD, HERE)


HISTORIES = [
    fork_without_exec,
    mappings_after_a_fork_are_private,
    exec_forgets_mappings,
    renaming_is_no_exec,
    threads_share_mappings,
    thread_outlives_the_main_thread,
    orphan_outlives_its_parents_pid,
    one_pie_at_several_addresses,
    library_is_replaced_and_comes_back,
    new_mappings_trim_old_ones,
    pid_is_reused,
    pid_is_reused_after_a_lost_exit,
]

# Orders in which records may lie in the file.


def on_two_cpus(records):
    samples = [each for each in records if isinstance(each, Sample)]
    others = [replace(each, cpu=1) for each in records if not isinstance(each, Sample)]
    return samples, others


def in_rounds(early, late, span=7000):
    """Writes `late` a whole round after its time, which is as late as round markers allow."""
    times = [each.time for each in early + late]
    for start in range(min(times), max(times) + 2 * span, span):
        yield from (each for each in early if start <= each.time < start + span)
        yield from (each for each in late if start - span <= each.time < start)
        yield FINISHED_ROUND


ORDERS = {
    "by time": list,
    "samples early, with rounds": lambda records: in_rounds(*on_two_cpus(records)),
    "samples late, with rounds": lambda records: in_rounds(*reversed(on_two_cpus(records))),
    "samples first, no rounds": lambda records: itertools.chain(*on_two_cpus(records)),
    "samples last, no rounds": lambda records: itertools.chain(*reversed(on_two_cpus(records))),
    "backwards, no rounds": reversed,
}


@pytest.mark.parametrize("tell", HISTORIES)
def test_history_in_every_file_order(tell, tmp_path):
    binary, source = build_and_record(Build("calls"))
    history = History(binary, source)
    tell(history)
    expected = profile_of_one_process(binary, history.expected_stacks, tmp_path)
    for name, arrange in ORDERS.items():
        recording = write_records(list(arrange(history.records)), tmp_path / "perf.data")
        assert convert_to_text(binary, recording, tmp_path) == expected, name

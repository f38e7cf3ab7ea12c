"""Which events the real perf opens for `hwpgo record` on made-up processors, and its refusals."""

import json
import re

import pytest

from support.made_up_machine import machine, opened_events
from support.recorder import program
from support.tools import HWPGO, hwpgo, perf_script, run

BOTH = "cpu_core cpu_atom"
SAPPHIRE_RAPIDS = "GenuineIntel-6-8F-4"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check_conversion(taken, missed):
    """convert must use as many samples as perf shows for the events that match each pattern."""
    events = [line.strip().rstrip(":") for line in perf_script("perf.data", "-F", "event")]
    command = ("convert", "--progress=json", "--binary", program("ratios"), "-o", "ratios.prof")
    for pattern, flags in (taken, ()), (missed, ("--leading-ip-only",)):
        result = json.loads(hwpgo(*command, *flags, "perf.data").stderr.splitlines()[-1])
        (binary,) = result["binaries"]
        used = binary["samples_read"] - binary["samples_dropped"]["other_event"]
        assert 0 < used == sum(bool(re.search(pattern, event)) for event in events)


# The unit masks of taken branches on each source, and of mispredictions, are from intel/perfmon.
@pytest.mark.parametrize(
    "model, sources, taken, missed",
    [
        pytest.param("6-55-7", "cpu", [0x20], 0x04, id="Cascade Lake"),
        pytest.param("6-AD-1", "cpu", [0x20], 0, id="Granite Rapids"),
        pytest.param("6-5C-9", "cpu", [0x80], 0, id="Goldmont"),
        pytest.param("6-86-7", "cpu", [0], 0, id="Snow Ridge, which counts only all branches"),
        pytest.param("6-AF-3", "cpu", [0xC0], 0, id="Sierra Forest"),
        pytest.param("6-97-2", BOTH, [0x20, 0xC0], 0, id="Alder Lake"),
        pytest.param("6-97-5", "cpu_core cpu_atom-", [0x20], 0, id="Alder Lake without E-cores"),
        pytest.param("6-BE-0", "cpu_atom cpu_core-", [0xC0], 0, id="Alder Lake-N"),
        pytest.param("6-C5-2", f"{BOTH} cpu_lowpower", [0x20, 0xC0, 0xC0], 0, id="Arrow Lake-H"),
        pytest.param("6-CC-2", BOTH, [0xFB, 0xFB], 0, id="Panther Lake"),
        pytest.param("31-97-0", BOTH, [0, 0], 0, id="a future family"),
    ],
)
def test_intel_events_are_opened_on_every_core_and_converted(
    model, sources, taken, missed, tmp_path
):
    environment = machine(tmp_path, f"GenuineIntel-{model}", sources)
    result = hwpgo("record", "--mispredicts", "--", program("ratios"), env=environment)
    assert "method:    hardware" in result.stderr
    expected = set()
    for source, umask in zip(sources.split(), taken):
        expected |= {(source, umask << 8 | 0xC4, 3), (source, missed << 8 | 0xC5, 2)}
    assert opened_events(tmp_path) == expected
    check_conversion("br_inst_retired", "br_misp_retired")


def test_amd_events_are_opened_and_converted(tmp_path):
    environment = machine(tmp_path, "AuthenticAMD-25-11-1", precision=0)
    hwpgo("record", "--mispredicts", "--", program("ratios"), env=environment)
    assert opened_events(tmp_path) == {("cpu", 0xC4, 0), ("cpu", 0xC3, 0)}
    check_conversion("ex_ret_brn_tkn", "ex_ret_brn_misp")


@pytest.mark.parametrize(
    "sources, taken, missed",
    [
        ("cpu", "r20c4:u", "r4c5:u"),
        ("cpu", "r5300c4:u", "rc3:u"),
        ("cpu", "cpu/event=0xc4,umask=0xc0,period=1000003/u", "cpu/event=197/u"),
        ("cpu", "cpu/config=0xc4/u", "cpu/umask=0x20,event=0xc5/u"),
        ("cpu", "cpu/event=0xc4,name=branch-brs/u", "r00c5:u"),
        (BOTH, "cpu_core/event=0xc4,umask=0x20/u,cpu_atom/event=0xc4,umask=0xc0/u", "rc5:u"),
    ],
)
def test_events_that_were_recorded_by_number_are_told_apart(sources, taken, missed, tmp_path):
    cpuid = "GenuineIntel-6-97-2" if sources == BOTH else SAPPHIRE_RAPIDS
    events = ("-e", "r1d1:u", "-e", missed, "-e", taken, "-b", "-c", 1000003, "-o", "perf.data")
    environment = machine(tmp_path, cpuid, sources)
    run("perf", "record", "-N", "--no-bpf-event", *events, program("ratios"), env=environment)
    check_conversion("c4|brs", "c5|c3|197")


@pytest.mark.parametrize("offered, dead, expected", [(2, 9, 2), (1, 9, 0), (3, 3, 2), (3, 1, 0)])
def test_the_highest_precision_that_gives_samples_is_used(offered, dead, expected, tmp_path):
    environment = machine(tmp_path, SAPPHIRE_RAPIDS, precision=offered)
    hwpgo("record", "--", "true", env=environment | {"DEAD_PRECISION": str(dead)})
    assert opened_events(tmp_path) == {("cpu", 0x20C4, expected)}


def test_mispredictions_that_never_fire_are_refused(tmp_path):
    environment = machine(tmp_path, SAPPHIRE_RAPIDS) | {"DEAD_CONFIG": "0xc5"}
    result = hwpgo("record", "--mispredicts", "--", "true", env=environment, status=1)
    assert "a trial of br_misp_retired.all_branches:upp gave no samples" in result.stderr


@pytest.mark.parametrize(
    "stacks, method", [("full", "hardware, with"), ("empty", "software, .* empty branch stacks")]
)
def test_hardware_needs_branches_in_its_stacks(stacks, method, tmp_path):
    environment = machine(tmp_path, SAPPHIRE_RAPIDS, precision=0) | {"STACKS": stacks}
    assert re.search(method, hwpgo("record", "--", "true", env=environment).stderr)


def test_a_frequency_chooses_software_where_there_is_hardware(tmp_path):
    result = hwpgo("record", "-F", 500, "--", "true", env=machine(tmp_path, SAPPHIRE_RAPIDS))
    assert "software, because --frequency works only in software" in result.stderr


def denying(answer):
    return program("no-ptrace", f"-DCALL=SYS_perf_event_open -DANSWER=SECCOMP_RET_{answer}")


@pytest.mark.parametrize("answer", ["ERRNO|EACCES", "ERRNO|EPERM", "ERRNO|ENOSYS", "KILL_PROCESS"])
def test_a_denial_is_not_blamed_on_the_kernel(answer, tmp_path):
    command = (denying(answer), HWPGO, "record")
    environment = machine(tmp_path, SAPPHIRE_RAPIDS)
    for flags, status in ((), 0), (("--method", "hardware"), 1):
        messages = run(*command, *flags, "--", "true", env=environment, status=status).stderr
        assert "CAP_PERFMON" in messages and "too old" not in messages


def test_an_old_kernel_is_named():
    command = ("setarch", "--uname-2.6", denying("ERRNO|EINVAL"), HWPGO, "record")
    assert "kernel is too old" in run(*command, "-e", "cpu-clock", "true", status=1).stderr


@pytest.mark.parametrize("option", [("-e", "r20c4"), ("-c", 1009), ("--mispredicts",)])
def test_options_of_hardware_are_never_ignored(option, tmp_path):
    command = (*option, "--", "touch", "ran")
    assert "only for hardware" in hwpgo("record", "--method", "software", *command, status=2).stderr
    assert "give one" in hwpgo("record", "-F", 500, *command, status=2).stderr
    environment = machine(tmp_path, SAPPHIRE_RAPIDS)
    result = run(denying("ERRNO|EPERM"), HWPGO, "record", *command, env=environment, status=1)
    assert "needs hardware sampling, but" in result.stderr
    assert not (tmp_path / "ran").exists() and not (tmp_path / "perf.data").exists()


def test_hardware_refuses_a_frequency():
    result = hwpgo("record", "--method", "hardware", "-F", 500, "--", "true", status=2)
    assert "--frequency is only for software" in result.stderr

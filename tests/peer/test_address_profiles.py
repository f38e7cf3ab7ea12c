"""Profiles from sampled addresses, against llvm-profgen 19 and against exact counts."""

import random
import re
from collections import Counter

import pytest

from support.builds import BUILDS
from support.made_up import NAMES, recording_of_addresses, runtime_addresses, timer_samples
from support.profgen import SCRIPT_BASE, profgen_text, text_segment
from support.programs import EVERY_BRANCH, build, record
from support.tools import convert_to_text, read_exactly, run

PERIOD = 1000003


def our_profile(binary, addresses, folder, *flags):
    recording = recording_of_addresses(binary, addresses, folder)
    return convert_to_text(binary, recording, folder, *flags)


def leading_ip_profile(binary, addresses, folder, *flags):
    offset, size = text_segment(binary)
    place = f"[{SCRIPT_BASE + offset:#x}({size:#x}) @ {offset:#x} 00:00 0 0]"
    # llvm-profgen ignores the branch, but refuses a script without one.
    samples = "".join(f" {address:x} 0x1/0x1/P/-/-/0\n" for address in addresses)
    script, output = folder / "addresses.script", folder / "leading.txt"
    script.write_text(f"PERF_RECORD_MMAP2 1/1: {place}: r-xp {binary}\n{samples}")
    files = ["--binary", binary, "--perfscript", script, "--output", output]
    run("llvm-profgen-19", *files, "--format=text", "--leading-ip-only", *flags)
    return read_exactly(output)


@pytest.mark.parametrize("share, flags", [(2, []), (0.005, [f"--sample-period={PERIOD}"])])
@pytest.mark.parametrize("name", NAMES)
def test_leading_ip_only(name, share, flags, tmp_path):
    binary = build(BUILDS[name]).binary
    instructions, _ = runtime_addresses(binary)
    chance = random.Random(0)
    chosen = chance.choices(instructions, k=max(8, int(len(instructions) * share)))
    addresses = [address + (chance.random() < 0.05) for address in chosen]
    expected = leading_ip_profile(binary, addresses, tmp_path, *flags)
    assert expected
    assert our_profile(binary, addresses, tmp_path, "--leading-ip-only", *flags) == expected


def counts_of(profile):
    """The counts of lines, of entries and of call targets, each by its place in the profile."""
    lines, heads, calls = Counter(), Counter(), Counter()
    path = []
    for line in profile.splitlines():
        depth = len(line) - len(line.lstrip())
        if depth == 0:
            name, _, head = line.rsplit(":", 2)
            path, heads[name] = [name], int(head)
        elif found := re.fullmatch(r" +(\S+): (\d+)((?: .*)?)", line):
            place = (*path[:depth], found[1])
            lines[place] = int(found[2])
            for name, count in re.findall(r" (\S+):(\d+)", found[3]):
                calls[place, name] = int(count)
        else:
            path[depth:] = [line.rpartition(":")[0]]
    return lines, heads, calls


def overlap(first, second):
    first_total, second_total = first.total(), second.total()
    return sum(min(first[key] / first_total, second[key] / second_total) for key in first)


@pytest.mark.parametrize("name", ["c-clang22", "c-gcc", "cxx-clang22"])
def test_estimate_is_near_the_exact_counts(name, tmp_path):
    program = build(BUILDS[name])
    binary = program.binary
    recording = record(program, flags=EVERY_BRANCH)
    lines, heads, calls = counts_of(profgen_text(binary, tmp_path, "--perfdata", recording))
    addresses = timer_samples(binary, recording, 5000)
    naive_lines, _, _ = counts_of(leading_ip_profile(binary, addresses, tmp_path))
    our_lines, our_heads, our_calls = counts_of(our_profile(binary, addresses, tmp_path))

    assert overlap(lines, our_lines) > max(0.7, overlap(lines, naive_lines) + 0.1)
    assert overlap(heads, our_heads) > 0.7
    # Addresses cannot show the targets of indirect calls, which the C++ program has many of.
    assert overlap(calls, our_calls) > 0.4
    hot = [place for place, count in lines.items() if count > lines.total() / 1000]
    assert [place for place in hot if our_lines[place] == 0] == []


def test_period_only_scales_an_estimate(binary, tmp_path):
    addresses = random.Random(0).choices(runtime_addresses(binary)[0], k=300)
    plain = counts_of(our_profile(binary, addresses, tmp_path))
    scaled = counts_of(our_profile(binary, addresses, tmp_path, f"--sample-period={PERIOD}"))
    for plain_counts, scaled_counts in zip(plain, scaled):
        assert plain_counts.total() > 0
        assert scaled_counts == {key: count * PERIOD for key, count in plain_counts.items()}

"""Samples that are split at random, weighted and merged in any grouping give what the whole does.

HWPGO_PROPERTY_SEEDS is the number of seeds.
"""

import os
import random

import pytest

from support.call_stacks import EVERY_CONTEXT, with_samples
from support.counts_file import count, merge
from support.everyday import inputs
from support.perf_data import PerfData
from support.tools import convert_to_text, hwpgo

SEEDS = range(int(os.environ.get("HWPGO_PROPERTY_SEEDS", "3")))


def merged_somehow(weighted, chance, folder):
    """Merges random groups of (weight, file) until one is left."""
    folder.mkdir()
    left = chance.sample(weighted, len(weighted))
    while len(left) > 1 or left[0][0] > 1:
        size = chance.randint(min(2, len(left)), len(left))
        flags = [f"--weighted-input={weight},{path}" for weight, path in left[:size]]
        left = left[size:]
        left.insert(chance.randint(0, len(left)), (1, merge(folder / str(len(left)), *flags)))
    return left[0][1]


@pytest.mark.parametrize("seed", SEEDS)
def test_splitting_and_merging(seed, tmp_path):
    chance = random.Random(seed)
    name = ("probes", "contexts", "app")[seed % 3]
    binary, source = inputs() / name, PerfData.read(inputs() / f"{name}.data")
    shuffled = chance.sample(source.samples, len(source.samples))
    cuts = sorted(chance.sample(range(1, len(shuffled)), chance.randint(2, 4)))
    whole, weighted = [], []
    for start, end in zip([0, *cuts], [*cuts, len(shuffled)]):
        weight = chance.choice([1, 1, 2, 5])
        whole += shuffled[start:end] * weight
        part = with_samples(source, shuffled[start:end], tmp_path / "part.data")
        weighted.append((weight, count(tmp_path / f"{start}.counts", part)))

    merged = merged_somehow(weighted, chance, tmp_path / "one")
    assert merged_somehow(weighted, chance, tmp_path / "other").read_bytes() == merged.read_bytes()
    assert merge(tmp_path / "rewritten", merged).read_bytes() == merged.read_bytes()
    recording = with_samples(source, whole, tmp_path / "whole.data")
    expected = convert_to_text(binary, recording, tmp_path, *EVERY_CONTEXT)
    assert convert_to_text(binary, merged, tmp_path, *EVERY_CONTEXT) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_an_unsymbolized_profile_keeps_everything(seed, tmp_path):
    chance = random.Random(seed)
    binary, source = inputs() / "app", PerfData.read(inputs() / "app.data")
    samples = chance.choices(source.samples, k=chance.randint(20, 300))
    recording = with_samples(source, samples, tmp_path / "perf.data")
    offsets = f"--use-offset={seed % 2}"
    once, twice = tmp_path / "once", tmp_path / "twice"
    for given, written in ((recording, once), (once, twice)):
        hwpgo("convert", "--binary", binary, "--skip-symbolization", offsets, "-o", written, given)
    assert twice.read_bytes() == once.read_bytes()
    expected = convert_to_text(binary, recording, tmp_path)
    assert convert_to_text(binary, once, tmp_path, offsets) == expected

"""First sightings are written as short samples, whose ranges must weigh the same as others."""

from support.programs import TESTDATA
from support.recorder import record
from support.tools import perf_script


def test_a_sighting_has_the_period_of_one_range_of_a_burst(tmp_path):
    data = tmp_path / "perf.data"
    source = TESTDATA / "recorded/blocking.c"
    record(data, "--", "clang-22", "-O2", "-D_GNU_SOURCE", "-S", "-o", "-", source)
    rows = [line.split() for line in perf_script(data, "-F", "period,brstack")]
    stacks = {(int(period), len(branches) - 1) for period, *branches in rows}
    full_period, full_ranges = max(stacks)
    shares = {period // ranges for period, ranges in stacks if period != full_period}
    assert shares == {full_period // full_ranges}

"""Each fuzz target survives its seeds, and every input that once made it fail."""

import pytest

from fuzz import TARGETS, write_seeds
from support.programs import TESTDATA
from support.tools import HWPGO, run


@pytest.mark.parametrize("target", TARGETS)
def test_replay(target, tmp_path):
    seeds = write_seeds(target, tmp_path)
    assert seeds
    inputs = [*seeds, *sorted((TESTDATA / "fuzz" / target).glob("*"))]
    replayed = run(HWPGO.parent / "replay" / target, *inputs).stdout
    assert replayed.splitlines() == [str(path) for path in inputs]

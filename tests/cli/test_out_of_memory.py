"""When an allocation fails, a verb gives its usual result, or says so and changes nothing.

HWPGO_FAILED_ALLOCATIONS is how many of each command's allocations to fail, or "all".
"""

import os
import random
import re
import shutil
import subprocess
from dataclasses import dataclass, field

import pytest

from support.everyday import COMMANDS, arguments, contents, inputs
from support.tools import HWPGO, TIMEOUT_SECONDS

# The sanitizers do not survive a failed allocation of their own, and libdw leaks after one.
pytestmark = pytest.mark.unsanitized

HOW_MANY = os.environ.get("HWPGO_FAILED_ALLOCATIONS", "12")
EARLIER = {"out": b"earlier"}
# In brackets, it would be the reason in a message that blames a file.
COMPLAINT = re.compile(r"error.*(?<!\()(out of memory|Cannot allocate memory)")


@dataclass
class Outcome:
    status: int
    output: bytes
    files: dict[str, bytes | None]
    messages: str = field(compare=False)


def attempt(words, failure, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "out").write_bytes(EARLIER["out"])
    result = subprocess.run(
        [HWPGO.parent / "hwpgo-starved", *words],
        capture_output=True,
        cwd=folder,
        env=dict(os.environ, FAIL_ALLOCATION=failure),
        timeout=TIMEOUT_SECONDS,
    )
    messages = result.stderr.decode(errors="replace")
    return Outcome(result.returncode, result.stdout, contents(folder), messages)


def is_refusal(outcome):
    # The dynamic loader ends the process by itself, if it runs out in the middle of a dlopen.
    is_loaders = (outcome.status, outcome.messages) == (127, "out of memory\n")
    is_ours = outcome.status == 1 and COMPLAINT.search(outcome.messages)
    return (is_loaders or is_ours) and outcome.files == EARLIER


def failures(total, chance):
    """Single failures, and for a part of them the failure of everything that follows too."""
    numbers = list(range(1, total + 1))
    chance.shuffle(numbers)
    if HOW_MANY != "all":
        del numbers[int(HOW_MANY):]
    return [str(number) for number in numbers] + [f"{number}+" for number in numbers[::4]]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_failed_allocation(name, tmp_path):
    words, folder = arguments(name, inputs()), tmp_path / "work"
    usual = attempt(words, "0", folder)
    assert usual.output or usual.files != EARLIER, usual.messages
    total = int(usual.messages.rpartition("allocations: ")[2])

    wrong = []
    for failure in failures(total, random.Random(name)):
        outcome = attempt(words, failure, folder)
        if outcome != usual and not is_refusal(outcome):
            wrong.append(f"FAIL_ALLOCATION={failure}: {outcome.status}: {outcome.messages}")
    assert not wrong, "\n".join([" ".join(words), *wrong])

"""`hwpgo compare` finds a difference that is there, and none that is not."""

import json
import signal
import subprocess
import sys

import pytest

from support.recorder import has_ended, started, wait_until
from support.tools import HWPGO, hwpgo


def comparisons(*commands, rounds=20, **options):
    result = hwpgo("compare", "--json", f"--rounds={rounds}", *commands, **options)
    answer = json.loads(result.stdout)
    assert answer["rounds"] == rounds and answer["commands"][0]["comparison"] is None
    assert [each["command"] for each in answer["commands"]] == list(commands)
    return [each["comparison"] for each in answer["commands"][1:]]


def count_to(number):
    return f"i=0; while [ $i -lt {number} ]; do i=$((i + 1)); done"


def test_more_work_is_slower_and_less_is_faster():
    slower, faster = comparisons(count_to(10000), count_to(50000), count_to(100))
    assert (slower["verdict"], faster["verdict"]) == ("slower", "faster")
    assert slower["least_percent"] < slower["speed_up_percent"] < slower["most_percent"] < 0


def test_waiting_counts():
    text = hwpgo("compare", "--rounds=10", "sleep 0.2", "true").stdout
    assert "true: " in text and "% faster" in text and "by wall time" in text


@pytest.mark.unsanitized
def test_one_command_seldom_differs_from_itself_on_a_busy_machine():
    """Of 50 verdicts at most one is expected to be wrong, and eight once in 300,000 runs."""
    noise = "import random,time\nwhile True: sum(range(random.randrange(10**6))); time.sleep(0.01)"
    with started(sys.executable, "-c", noise) as busy:
        verdicts = [comparisons("true", "true", rounds=10)[0]["verdict"] for _ in range(50)]
        busy.kill()
    assert verdicts.count("no-difference") > 42


def test_each_round_runs_every_command_in_a_changing_order(tmp_path):
    comparisons("printf a >>order", "printf b >>order", "printf c >>order", cwd=tmp_path)
    order = (tmp_path / "order").read_text()
    rounds = [order[start:start + 3] for start in range(0, len(order), 3)]
    assert len(rounds) == 21 and {"".join(sorted(each)) for each in rounds} == {"abc"}
    assert len(set(rounds)) > 2


def test_a_failing_command_is_named_with_its_messages():
    result = hwpgo("compare", "true", "printf 'no \\033input\\n' >&2; exit 3", status=1)
    assert "| no \\x1binput" in result.stderr and "failed with status 3" in result.stderr
    assert result.stdout == ""
    assert "two commands" in hwpgo("compare", "true", status=2).stderr


def test_cancelling_ends_the_command(tmp_path):
    stubborn = "trap '' TERM; sleep 100 & echo $! >started; mv started pid; wait"
    command = (HWPGO, "compare", "--progress=json", stubborn, "true")
    with started(*command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        wait_until((tmp_path / "pid").exists)
        process.terminate()
        assert json.loads(process.stderr.readlines()[-1])["status"] == "cancelled"
        assert process.wait() == -signal.SIGTERM
    wait_until(lambda: has_ended(int((tmp_path / "pid").read_text())))

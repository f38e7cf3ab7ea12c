"""No path through convert passes over an option in silence."""

import pytest

from support.tools import hwpgo

pytestmark = pytest.mark.quick

SKIP = "--skip-symbolization"


@pytest.mark.parametrize(
    ("flags", "culprit"),
    [
        (f"{SKIP} --format=bogus", "bogus"),
        (f"{SKIP} --format=extbinary", "extbinary"),
        (f"{SKIP} --format=gcc", "gcc"),
        (f"{SKIP} --gcov-version=99", "--gcov-version"),
        (f"{SKIP} --profile-density-threshold=much", "much"),
        ("--perf-event=,", "--perf-event"),
        ("--mispredict-output=missed --mispredict-event=,,", "--mispredict-event"),
        ("--profile-summary-cutoff-hot=1000000", "cutoff-hot"),
        ("--sample-profile-inline-limit-min=9 --sample-profile-inline-limit-max=8", "limit-min"),
    ],
)
def test_a_bad_value_is_refused(flags, culprit, binary, recording, tmp_path):
    words = ["convert", "--binary", binary, "-o", "out", *flags.split(), recording]
    assert culprit in hwpgo(*words, cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("obstacle", "idle"),
    [
        (SKIP, "--use-md5"),
        (SKIP, "--fill-zero-for-all-funcs"),
        (SKIP, "--trim-cold-profile"),
        (SKIP, "--csprof-max-context-depth=2"),
        ("--ignore-stack-samples", "--gen-cs-nested-profile"),
        ("--addresses-only", "--csspgo-preinliner=0"),
        ("--profile-summary-hot-count=5", "--profile-summary-cutoff-hot=5"),
        ("--profile-summary-cold-count=5", "--profile-summary-cutoff-cold=5"),
    ],
)
def test_an_option_without_effect_is_named(obstacle, idle, binary, recording, tmp_path):
    words = ["convert", "--binary", binary, "--format=text", "-o", "-", obstacle, recording]
    without, result = hwpgo(*words), hwpgo(*words, idle)
    assert "no effect" not in without.stderr and result.stdout == without.stdout
    assert f"{idle.split('=')[0]} has no effect with {obstacle.split('=')[0]}" in result.stderr


@pytest.mark.parametrize("flag", ["--ignore-stack-samples", "--ignore-build-id"])
def test_script_takes_the_options_of_a_binary_only_with_one(flag, recording):
    assert "needs one --binary" in hwpgo("script", flag, recording, status=2).stderr

"""`report` takes the inputs that `check` and `convert` take."""

from support.programs import Build, build_and_record
from support.reports import report
from support.tools import hwpgo


def weights(*arguments):
    return {row["symbol"]: row["total"] for row in report(*arguments)["functions"]}


def test_counts_as_text(binary, recording, tmp_path):
    text = tmp_path / "app.raw"
    hwpgo("convert", "--binary", binary, "--skip-symbolization", "-o", text, recording)
    hwpgo("convert", "--binary", binary, "-o", tmp_path / "app.prof", text)
    assert weights("--binary", binary, text) == weights("--binary", binary, tmp_path / "app.prof")


def test_recordings_of_several_binaries(binary, recording, tmp_path):
    other, its_recording = build_and_record(Build("shapes", "clang++-22"))
    both = ("--binary", binary, "--binary", other)
    recordings = (recording, its_recording)
    hwpgo("convert", *both, "-o", tmp_path / "both.prof", *recordings)
    together = weights(*both, *recordings)
    assert together == weights(*both, tmp_path / "both.prof")
    assert set(together) > set(weights("--binary", binary, recording))

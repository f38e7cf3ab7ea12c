"""llvm-profgen's unsymbolized profile, written and read, and AutoFDO's text counts."""

import codecs
import gzip
import re

import pytest

from peer.test_windows import PLAIN, write_scripts
from support.builds import BUILDS
from support.counts_file import count, dump
from support.profgen import profgen_text
from support.programs import Build, build_and_record
from support.tools import convert_to_text, hwpgo, refusal, run

pytestmark = pytest.mark.parity

SKIP = "--skip-symbolization"


@pytest.fixture
def unsymbolized(binary, recording, tmp_path):
    return profgen_text(binary, tmp_path, "--perfdata", recording, SKIP)


@pytest.mark.parametrize("offsets", ["--use-offset=1", "--use-offset=0"])
@pytest.mark.parametrize("name", ["c-O3-lld-fixed", "c-thinlto", "c-gcc", "cxx-clang22"])
def test_written_and_read(name, offsets, tmp_path):
    binary, recording = build_and_record(BUILDS[name])
    theirs = profgen_text(binary, tmp_path, "--perfdata", recording, SKIP, offsets)
    assert convert_to_text(binary, recording, tmp_path, SKIP, offsets) == theirs

    raw = tmp_path / "raw"
    raw.write_text(theirs)
    flags = [f"--unsymbolized-profile={raw}", offsets]
    ours = hwpgo("emit", "--binary", binary, "--format=text", "-o", "-", *flags).stdout
    assert ours == profgen_text(binary, tmp_path, *flags)
    assert convert_to_text(binary, raw, tmp_path, offsets) == ours


def test_a_windows_binary_counts_from_its_image_base(tmp_path):
    binary = PLAIN.build()
    ours, theirs = write_scripts(binary, tmp_path)
    expected = profgen_text(binary, tmp_path, "--perfscript", theirs, SKIP)
    assert convert_to_text(binary, ours, tmp_path, SKIP) == expected
    (tmp_path / "raw").write_text(expected)
    assert convert_to_text(binary, tmp_path / "raw", tmp_path, SKIP) == expected


def test_writing_needs_no_debug_info(binary, recording, unsymbolized, tmp_path):
    run("llvm-strip-22", "--strip-debug", binary, "-o", tmp_path / "bare")
    assert convert_to_text(tmp_path / "bare", recording, tmp_path, SKIP) == unsymbolized


ENCODINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "loose": lambda text: ("\n" + text.upper().replace("\n", " \n\n\t").rstrip()).encode(),
}


@pytest.mark.parametrize("name", ENCODINGS)
def test_encodings(name, binary, unsymbolized, tmp_path):
    (tmp_path / "raw").write_bytes(ENCODINGS[name](unsymbolized))
    assert convert_to_text(binary, tmp_path / "raw", tmp_path, SKIP) == unsymbolized


@pytest.mark.parametrize(
    "text, words",
    [
        ("2\n10-20:1\n10-2g:1\n0\n", "line 3: expected a range"),
        ("1\n10-20:1\n\n1\n10->20:-1\n", "line 5: expected a branch"),
        ("1\n10-20:1\n0\n10->20:1\n", "line 4: expected the end"),
        ("99999999999999999999\n10-20:1\n", "truncated"),
        ("[main:1 @ work]\n  1\n  10-20:1\n  0\n", "line 1: holds a calling context"),
        ("1\r10-20:1\r0\r", "end in CR alone"),
        ("0\n0\n", "holds no counts"),
    ],
)
def test_bad_text(text, words, binary, tmp_path):
    (tmp_path / "raw").write_text(text)
    assert words in refusal(binary, tmp_path / "raw", tmp_path)


def test_wrong_use_offset_is_refused(tmp_path):
    binary, recording = build_and_record(Build("calls", flags="-O2 -no-pie"))
    raw = tmp_path / "raw"
    raw.write_text(profgen_text(binary, tmp_path, "--perfdata", recording, SKIP))
    assert "--use-offset" in refusal(binary, raw, tmp_path, "--use-offset=0")


def test_autofdo_text(binary, recording, tmp_path):
    """AutoFDO writes file offsets, as the dump does, and offset 0 for a source in no mapping."""
    text = dump(count(tmp_path / "counts", recording)).replace("outside", "0")
    (module,) = [part for part in text.split("\n\n") if part.startswith(f"module: {binary}\n")]
    lines = []
    for label in ("range", "hit", "branch"):
        entries = re.findall(rf"(?m)^  {label} (\S+): (\d+)$", module)
        lines += [str(len(entries)), *map(":".join, entries)]
    source = tmp_path / "autofdo.txt"
    source.write_text("\n".join([*lines, "a closing remark"]))

    expected = profgen_text(binary, tmp_path, "--perfdata", recording)
    assert convert_to_text(binary, source, tmp_path) == expected
    counts = count(tmp_path / "imported", "--binary", binary, source)
    by_address = convert_to_text(binary, recording, tmp_path, "--addresses-only")
    assert convert_to_text(binary, counts, tmp_path, "--addresses-only") == by_address
    assert "--binary" in hwpgo("count", "-o", counts, source, status=1).stderr

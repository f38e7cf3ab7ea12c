"""Ships a private copy of a build in the ways that toolchains and distributions do."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from .profgen import profgen_text
from .programs import Build, build_and_record
from .tools import Argument, convert_to_text, hwpgo, read_exactly, refusal, run

OBJCOPY = "llvm-objcopy-22"


@dataclass(frozen=True)
class Shipment:
    """A binary that may be changed, a recording of it, and the profile they should give."""

    folder: Path
    binary: Path
    recording: Path
    expected: str

    def assert_converts(self, *flags: Argument) -> None:
        assert convert_to_text(self.binary, self.recording, self.folder, *flags) == self.expected

    def convert_with_messages(self, *flags: Argument) -> tuple[str, str]:
        output = self.folder / "profile.txt"
        arguments = ["--binary", self.binary, "--format=text", "-o", output, *flags]
        messages = hwpgo("convert", *arguments, self.recording).stderr
        return read_exactly(output), messages

    def refusal(self, *flags: Argument) -> str:
        return refusal(self.binary, self.recording, self.folder, *flags)


def ship(recipe: Build, folder: Path) -> Shipment:
    original, recording = build_and_record(recipe)
    binary = copy(original, folder / "bin" / original.name)
    expected = profgen_text(original, folder, "--perfdata", recording)
    return Shipment(folder, binary, recording, expected)


def copy(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, target))


def move(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    return source.rename(target)


def build_id(binary: Path) -> str:
    notes = run("llvm-readelf-22", "--notes", binary).stdout
    return re.findall(r"Build ID: (\w+)", notes)[0]


def build_id_path(binary: Path) -> str:
    digits = build_id(binary)
    return f".build-id/{digits[:2]}/{digits[2:]}"


def section_names(binary: Path) -> list[str]:
    return re.findall(r"\] (\.\S+)", run("llvm-readelf-22", "--sections", binary).stdout)


def strip(binary: Path, debug_file: Path, link: bool = False) -> Path:
    """Moves the symbols and the debug info to `debug_file`."""
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", binary, debug_file)
    run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug_file}"] * link), binary)
    assert not {".symtab", ".debug_info"} & set(section_names(binary))
    return debug_file


def compress(file: Path, method: str) -> None:
    before = file.stat().st_size
    tool = "objcopy" if method == "zlib-gnu" else OBJCOPY
    run(tool, f"--compress-debug-sections={method}", file)
    assert file.stat().st_size < before


def overwrite_section(file: Path, name: str, start: int, data: bytes) -> None:
    sections = run("llvm-readelf-22", "--sections", file).stdout
    (offset,) = re.findall(rf"\] {re.escape(name)} +\w+ +\w+ (\w+)", sections)
    with file.open("r+b") as stream:
        stream.seek(int(offset, 16) + start)
        stream.write(data)

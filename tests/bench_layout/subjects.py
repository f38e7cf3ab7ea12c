"""What the benchmark needs of a program, and the LLVM driver as one."""

from pathlib import Path

from bench_record import llvm
from support.cache import cached_folder
from support.recorder import recorder
from support.tools import run


class Subject:
    # What the speed-ups are relative to.
    baseline: str
    # Only a program that is built from source has a plain binary, and can take clusters.
    can_rebuild = False

    def binary(self) -> Path:
        """The one to lay out."""
        raise NotImplementedError

    def plain_binary(self) -> Path:
        """The one that knows of no profile. All others must give its output."""
        raise NotImplementedError

    def relink(self, *flags: str) -> Path:
        raise NotImplementedError

    def rebuild(self, clusters: Path, *link_flags: str) -> Path:
        raise NotImplementedError

    def command(self, binary: Path, folder: Path, is_training: bool) -> list[str]:
        """It may keep files in the folder, which is its own."""
        raise NotImplementedError

    def record(self, binary: Path, folder: Path, is_training: bool) -> Path:
        run(*recorder(folder / "perf.data", "--", *self.command(binary, folder, is_training)))
        return folder / "perf.data"

    def work(self, is_training: bool) -> object:
        """Differs whenever the command's inputs do."""
        raise NotImplementedError

    def recording(self, binary: Path, is_training: bool = True) -> Path:
        """It outlasts changes to hwpgo, since so many builds depend on it."""

        def fill(folder: Path) -> None:
            self.record(binary, folder, is_training)

        inputs = (binary, self.work(is_training))
        return cached_folder("layout-recording", inputs, fill) / "perf.data"


class Llvm(Subject):
    baseline = "Debian's libraries"

    def binary(self) -> Path:
        return llvm.driver()

    def relink(self, *flags: str) -> Path:
        return llvm.driver(*flags)

    def work(self, is_training: bool) -> list[Path]:
        return llvm.TRAINING_SOURCES if is_training else llvm.MEASURING_SOURCES

    def command(self, binary: Path, folder: Path, is_training: bool) -> list[str]:
        return llvm.command(binary, self.work(is_training))

"""PostgreSQL's server with sample PGO. It runs in single-user mode, which needs no client."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from bench_pgo.building import CLANG, COMMON_FLAGS
from bench_pgo.workloads import statements
from bench_record import debian
from bench_record.servers import USER
from support.cache import cached_folder
from support.recorder import recorder
from support.tools import HWPGO, ROOT, convert, run

from .subjects import Subject

SCRIPTS = ROOT / "testdata/speedups"
TRAINING = (SCRIPTS / "shop.sql", 10000)
MEASURING = (SCRIPTS / "forum.sql", 1000)
AS_USER = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if USER else []
INITDB = debian.POSTGRES_HOME / "bin/initdb"
ADDRESS_MAP = "-fbasic-block-address-map"
SETTINGS = ["--fsync=off", "--exit_on_error=on"]


def hand_over(folder: Path) -> None:
    if USER:
        run("chown", "--recursive", "{user}:{group}".format(**USER), folder)


def empty_database() -> Path:
    def fill(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as temporary:
            hand_over(Path(temporary))
            run(INITDB, "--no-sync", "--no-locale", "data", cwd=temporary, **USER)
            shutil.move(f"{temporary}/data", folder)

    version = run(INITDB, "--version").stdout
    return cached_folder("layout-database", version, fill) / "data"


def link(tree: Path, *flags: str) -> Path:
    """Links the server's objects again, as its Makefile does."""
    lists = [*sorted(tree.glob("src/backend/*/objfiles.txt")), tree / "src/timezone/objfiles.txt"]
    objects = [name for path in lists for name in path.read_text().split()]
    libraries = ["src/common/libpgcommon_srv.a", "src/port/libpgport_srv.a", "-lm"]
    words = ["-fuse-ld=lld", "-Wl,--emit-relocs,--export-dynamic", *flags, *objects, *libraries]

    def fill(folder: Path) -> None:
        run(CLANG, *words, "-o", folder / "postgres", cwd=tree)

    return cached_folder("layout-postgres", (tree, words), fill) / "postgres"


def recompile(tree: Path, clusters: Path, flags: list[str]) -> Path:
    """A copy of the tree. Clusters change only the objects that define one of their functions."""

    def fill(folder: Path) -> None:
        shutil.copytree(tree, folder / "tree", symlinks=True)
        lines = re.findall(r"^f (.*)", clusters.read_text(), re.MULTILINE)
        names = {name for line in lines for name in line.split()}
        objects = sorted(folder.rglob("*.o"))
        symbols = run("llvm-nm-22", "--defined-only", "--print-file-name", *objects).stdout
        for path, name in re.findall(r"^(.*): \w+ [tTW] (\S+)$", symbols, re.MULTILINE):
            if name in names:
                # The Makefiles would not make a missing object again, but do an old one.
                os.utime(path, (1, 1))
        steps = debian.postgres_make_steps(*flags, f"-fbasic-block-sections=list={clusters}")
        debian.run_steps(folder / "tree", steps)

    return cached_folder("layout-clustered", (tree, clusters, flags), fill) / "tree"


class Postgres(Subject):
    baseline = "sample PGO"
    can_rebuild = True

    def plain_binary(self) -> Path:
        return debian.postgres_server(*COMMON_FLAGS[CLANG])

    def pgo_flags(self) -> list[str]:
        plain = self.plain_binary()
        recording = self.recording(plain)

        def fill(folder: Path) -> None:
            convert(plain, recording, folder / "profile")

        profile = cached_folder("layout-profile", recording, fill) / "profile"
        return [*COMMON_FLAGS[CLANG], f"-fprofile-sample-use={profile}"]

    def pgo_tree(self) -> Path:
        return debian.postgres_tree(*self.pgo_flags(), ADDRESS_MAP)

    def binary(self) -> Path:
        return self.relink()

    def relink(self, *flags: str) -> Path:
        return link(self.pgo_tree(), *flags)

    def rebuild(self, clusters: Path, *link_flags: str) -> Path:
        return link(recompile(self.pgo_tree(), clusters, self.pgo_flags()), *link_flags)

    def work(self, is_training: bool) -> str:
        return statements(*(TRAINING if is_training else MEASURING))

    def command(self, binary: Path, folder: Path, is_training: bool) -> list[str]:
        return self.with_input([str(binary)], folder, is_training)

    def with_input(self, start: list[str], folder: Path, is_training: bool) -> list[str]:
        shutil.copytree(empty_database(), folder / "data")
        (folder / "input").write_text(self.work(is_training))
        hand_over(folder)
        server = [*start, "--single", f"-D{folder}/data", *SETTINGS, "postgres"]
        return [*AS_USER, "sh", "-c", 'cd "$0" && exec "$@" <input', str(folder), *server]

    def record(self, binary: Path, folder: Path, is_training: bool) -> Path:
        """The server's user may be unable to reach the cache, and so gets copies."""
        with tempfile.TemporaryDirectory() as temporary:
            recording = Path(temporary) / "perf.data"
            _, *arguments = recorder(recording, "--", shutil.copy(binary, temporary))
            start = [shutil.copy(HWPGO, temporary), *arguments]
            run(*self.with_input(start, Path(temporary), is_training))
            return Path(shutil.copy(recording, folder))

"""Two releases each of a C and a Rust program, from Debian's sources."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from bench_pgo import building
from support.cache import cached_folder
from support.debian_sources import crate_registry, upstream_tree
from support.tools import ROOT, Argument, run

WORKLOADS = ROOT / "testdata/speedups"


@dataclass(frozen=True)
class Lua:
    """Each release has its own folder, so every static function gets another unique name."""

    suite: str
    rounds_per_second = 900

    def tree(self) -> Path:
        return upstream_tree("lua5.4", self.suite) / "src"

    def arguments(self, seed: int, rounds: int) -> list[Argument]:
        return [WORKLOADS / "warehouse.lua", seed, rounds]

    def build(self, profile: Path | None = None, layout: int = 0) -> Path:
        sources = sorted(path for path in self.tree().glob("*.c") if path.name != "luac.c")
        program = building.Program(
            "lua", sources, self.arguments, self.rounds_per_second, ["-DLUA_USE_POSIX"], ["-lm"]
        )
        flags = [f"-fprofile-sample-use={profile}"] if profile else []
        return building.build(program, building.Recipe(flags, profile), layout)


# What each crate's manifest and build script ask for. A crate follows those that it uses.
CRATES = {
    "bitflags": ["--edition=2018"],
    "memchr": [
        "--edition=2018",
        '--cfg=feature="std"',
        *(f"--cfg=memchr_runtime_{name}" for name in ("simd", "sse2", "sse42", "avx")),
    ],
    "unicase": [
        f"--cfg=__unicase__{name}"
        for name in ("iter_cmp", "default_hasher", "const_fns", "core_and_alloc")
    ],
    "pulldown-cmark": ["--edition=2021"],
}


@dataclass(frozen=True)
class Markdown:
    """cargo passes a hash of each crate's version as -Cmetadata, from where it enters symbols."""

    version: str
    mangling: str
    rustc: str = "rustc"
    rounds_per_second = 7000

    def tree(self) -> None:
        """The sources do not change."""

    def arguments(self, seed: int, rounds: int) -> list[Argument]:
        return [seed, rounds]

    def compile(self, profile: Path | None) -> Path:
        """Returns a folder with the objects, and with the command that links them."""
        command = [
            *(self.rustc, "-Copt-level=3", "-Cdebuginfo=1", "-Zdebug-info-for-profiling"),
            *("-Zunstable-options", f"-Csymbol-mangling-version={self.mangling}"),
            *("--cap-lints=allow", "-L."),
        ]
        if profile:
            command += [f"-Zprofile-sample-use={profile}", "-Cllvm-args=-sample-profile-use-profi"]
        driver = WORKLOADS / "markdown.rs"
        bump = f"-Cmetadata={self.version}"

        def fill(folder: Path) -> None:
            def rustc(*words: Argument) -> str:
                environment = dict(os.environ, RUSTC_BOOTSTRAP="1")
                return run(*command, *words, cwd=folder, env=environment).stdout

            for package, flags in CRATES.items():
                (source,) = crate_registry(*CRATES).glob(f"{package}-*/src/lib.rs")
                name = package.replace("-", "_")
                own = [bump] if package == "pulldown-cmark" else []
                rustc("--crate-type=lib", f"--crate-name={name}", *flags, *own, source)
                command.append(f"--extern={name}=lib{name}.rlib")
            linking = [f"-Clinker={building.CLANG}", "-Csave-temps", "--print=link-args"]
            (folder / "link").write_text(rustc("--edition=2021", bump, *linking, driver))

        digests = [building.file_digest(path) for path in (driver, profile) if path]
        inputs = (self, command, digests, run(self.rustc, "--version").stdout)
        return cached_folder("rebase-markdown", inputs, fill)

    def build(self, profile: Path | None = None, layout: int = 0) -> Path:
        objects = self.compile(profile)
        words = shlex.split((objects / "link").read_text())
        # rustc may have chosen the linker that comes with it.
        words = [word for word in words[words.index(building.CLANG):] if not word.startswith("-B")]
        padding = [f"-Wl,--randomize-section-padding={layout}"] if layout else []

        def fill(folder: Path) -> None:
            run(*words, "-fuse-ld=lld", *padding, "-o", folder / "markdown", cwd=objects)

        return cached_folder("rebase-linked", (objects, layout), fill) / "markdown"


Release = Lua | Markdown

# The old release and the new. Debian 12 has Lua 5.4.4, and Debian 13 has 5.4.7.
UPGRADES: dict[str, tuple[Release, Release]] = {
    "lua": (Lua("bookworm"), Lua("trixie")),
    "rust-v0": (Markdown("0.9.2", "v0"), Markdown("0.9.3", "v0")),
    "rust-legacy": (Markdown("0.9.2", "legacy"), Markdown("0.9.3", "legacy")),
}

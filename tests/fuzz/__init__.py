"""Seeds for the fuzz targets. NAME.c is a target, and `seeds` in NAME.py yields its inputs."""

import importlib
from collections.abc import Iterable
from pathlib import Path

TARGETS = sorted(source.stem for source in Path(__file__).parent.glob("*.c"))


def write_seeds(target: str, folder: Path) -> list[Path]:
    seeds: Iterable[bytes] = importlib.import_module(f"fuzz.{target}").seeds()
    paths = []
    for number, seed in enumerate(seeds):
        paths.append(folder / f"seed-{number}")
        paths[-1].write_bytes(seed)
    return paths

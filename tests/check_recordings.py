"""Checks that hwpgo finds the samples, pids and branch entries of every recording in a folder.

The figures come from the folder's expected.tsv, and from `perf script` for what that omits.
"""

import argparse
import csv
import sys
from pathlib import Path

from support.inspection import inspect
from support.perf_counts import Counts, counts_by_perf, counts_in

TABLE_NAME = "expected.tsv"


def read_table(path: Path) -> dict[str, Counts]:
    if not path.exists():
        return {}
    with path.open(newline="") as file:
        return {
            row["file"]: Counts(*(int(row[column]) for column in Counts._fields))
            for row in csv.DictReader(file, delimiter="\t")
        }


def check(recording: Path, listed: Counts | None) -> bool:
    try:
        found = counts_in(inspect(recording)[0])
        expected = listed or counts_by_perf(recording)
    except AssertionError as failure:
        print(f"FAIL {recording.name}: {str(failure).strip()}")
        return False
    if found == expected:
        print(f"ok   {recording.name}: {found}")
    else:
        print(f"FAIL {recording.name}: {found}, expected {expected}")
    return found == expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.absolute()
    if not folder.is_dir():
        parser.error(f"{folder} is not a folder")
    table = read_table(folder / TABLE_NAME)
    names = sorted(({path.name for path in folder.iterdir()} | set(table)) - {TABLE_NAME})
    if not names:
        parser.error(f"{folder} holds no recordings")
    passed = sum(check(folder / name, table.get(name)) for name in names)
    print(f"{passed} of {len(names)} recordings agree")
    return 0 if passed == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())

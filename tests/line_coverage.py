"""Prints the share of libconv's lines that a build for gcov has run, and fails below a minimum."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = ROOT / "libconv"


def lines_run(objects: Path) -> dict[tuple[Path, int], bool]:
    """A line of a header is in many objects, and has run if it did in any."""
    notes = [objects / path.relative_to(ROOT).with_suffix(".gcno") for path in LIBRARY.rglob("*.c")]
    command = ["gcov", "--json-format", "--stdout", *filter(Path.exists, notes)]
    reports = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    lines: dict[tuple[Path, int], bool] = {}
    for report in reports.splitlines():
        for file in json.loads(report)["files"]:
            path = (ROOT / file["file"]).resolve()
            for line in file["lines"] if path.is_relative_to(LIBRARY) else ():
                place = path.relative_to(LIBRARY), line["line_number"]
                lines[place] = lines.get(place, False) or line["count"] > 0
    return lines


def main(objects: Path, least_percent: float) -> str | None:
    lines = lines_run(objects)
    present = Counter(path.parts[0] for path, _ in lines)
    run = Counter(path.parts[0] for (path, _), has_run in lines.items() if has_run)
    rows = [(folder, run[folder], present[folder]) for folder in sorted(present)]
    for name, part, whole in [*rows, ("libconv", run.total(), present.total())]:
        print(f"{name:10} {100 * part / whole:5.1f}%  {part:6} of {whole:6} lines")

    missed = objects.parent / "missed-lines.txt"
    places = sorted(place for place, has_run in lines.items() if not has_run)
    missed.write_text("".join(f"libconv/{path}:{number}\n" for path, number in places))
    print(f"The lines that did not run are listed in {missed}.")
    if 100 * run.total() < least_percent * present.total():
        return f"Less than {least_percent:g}% of the lines ran."
    return None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), float(sys.argv[2])))

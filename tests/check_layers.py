"""Fails if a folder of libconv uses one that docs/architecture.md does not allow it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROW = re.compile(r"(?m)^\| `(\w+)` \|[^|]*\|([^|]*)\|$")
INCLUDE = re.compile(r'#include "([^/"]+)/')


def allowed_uses(page: str) -> dict[str, set[str]]:
    rows = ROW.findall(page[page.index("## Folders"):page.index("| Elsewhere")])
    return {folder: set(re.findall(r"\w+", uses)) for folder, uses in rows}


def faults(root: Path) -> Iterator[str]:
    allowed = allowed_uses((root / "docs/architecture.md").read_text())
    above: set[str] = set()
    for folder, uses in allowed.items():
        for used in sorted(uses - above):
            yield f"docs/architecture.md: {folder} uses {used}, which does not stand above it"
        above.add(folder)

    for source in sorted(root.glob("libconv/**/*.[ch]")):
        path = source.relative_to(root)
        folder = path.parts[1]
        if folder not in allowed:
            yield f"{path}: {folder} is missing from docs/architecture.md"
            continue
        for number, line in enumerate(source.read_text().splitlines(), 1):
            found = INCLUDE.match(line)
            if found and found[1] not in {"base", folder, *allowed[folder]}:
                yield f"{path}:{number}: {folder} may not use {found[1]}"


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1])))
    sys.exit("\n".join(found) if found else 0)

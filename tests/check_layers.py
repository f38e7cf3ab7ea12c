"""Fails if a folder of libconv, or cmd, uses what docs/architecture.md does not allow it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROW = re.compile(r"(?m)^\| `([\w/]+)` \|[^|]*\|([^|]*)\|$")
INCLUDE = re.compile(r'\s*#\s*include ["<]([^/">]+/[^">]+)[">]')
FUNCTION = re.compile(r"(?m)^(?!typedef)(?:\w[^(;\n]*[ *])?(conv_\w+)\(|^conv_\w+ (conv_\w+);")


def allowed_uses(page: str) -> dict[str, set[str]]:
    rows = ROW.findall(page[page.index("## Folders"):page.index("| Elsewhere")])
    return {folder: set(re.findall(r"[\w/.]+", uses)) for folder, uses in rows}


def folder_of(path: str, allowed: dict[str, set[str]]) -> str:
    """The innermost folder that has a row, or else the outermost."""
    folders = [folder for folder in allowed if f"{path}/".startswith(f"{folder}/")]
    return max(folders, key=len, default=path.split("/")[0])


def is_among(header: str, uses: set[str], allowed: dict[str, set[str]]) -> bool:
    return header in uses or folder_of(header, allowed) in uses


def faults_of_table(allowed: dict[str, set[str]]) -> Iterator[str]:
    above: set[str] = set()
    for folder, uses in allowed.items():
        for used in sorted(used for used in uses if not is_among(used, above, allowed)):
            yield f"docs/architecture.md: {folder} uses {used}, which does not stand above it"
        above.add(folder)


def forbidden_functions(root: Path, allowed: dict[str, set[str]]) -> set[str]:
    """A header that cmd may include includes others, so their functions are in sight."""
    uses = {"base", *allowed["cmd"]}
    return {
        "".join(names)
        for header in root.glob("libconv/**/*.h")
        if not is_among(header.relative_to(root / "libconv").as_posix(), uses, allowed)
        for names in FUNCTION.findall(header.read_text())
    }


def is_of_library(root: Path, folder: str, header: str, line: str) -> bool:
    if (root / "libconv" / header).exists():
        return True
    return '"' in line and not (folder == "cmd" and (root / "cmd" / header).exists())


def faults(root: Path) -> Iterator[str]:
    allowed = allowed_uses((root / "docs/architecture.md").read_text())
    yield from faults_of_table(allowed)
    past_the_session = forbidden_functions(root, allowed)
    for source in sorted([*root.glob("libconv/**/*.[ch]"), *root.glob("cmd/**/*.[ch]")]):
        path = source.relative_to(root)
        folder = folder_of(path.as_posix().removeprefix("libconv/"), allowed)
        if folder not in allowed:
            yield f"{path}: {folder} is missing from docs/architecture.md"
            continue
        for number, line in enumerate(source.read_text().splitlines(), 1):
            found = INCLUDE.match(line)
            if found and is_of_library(root, folder, found[1], line):
                if not is_among(found[1], {"base", folder, *allowed[folder]}, allowed):
                    yield f"{path}:{number}: {folder} may not use {found[1]}"
            if folder == "cmd":
                for name in sorted(past_the_session & set(re.findall(r"\w+", line))):
                    yield f"{path}:{number}: cmd may reach {name} only through the session"


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1])))
    sys.exit("\n".join(found) if found else 0)

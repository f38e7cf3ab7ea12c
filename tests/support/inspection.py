"""What `hwpgo inspect` says of a recording."""

import json
from pathlib import Path
from typing import Any

from .tools import Argument, hwpgo


def inspect(recording: Path, *flags: Argument) -> dict[str, Any]:
    return json.loads(hwpgo("inspect", "--json", *flags, recording).stdout)


def samples_by(report: dict[str, Any], table: str, key: str) -> dict[Any, int]:
    """One of the report's tables, without the rows that have no samples."""
    return {row[key]: row["samples"] for row in report[table] if row["samples"]}

"""What `hwpgo inspect` says of a recording."""

import json
from typing import Any

from .tools import Argument, hwpgo


def inspect(recording: Argument, *flags: Argument, **options: Any) -> tuple[Any, list[str]]:
    """The report, and the warnings."""
    result = hwpgo("inspect", "--json", *flags, recording, **options)
    return json.loads(result.stdout), result.stderr.splitlines()


def samples_by(report: Any, table: str, key: str) -> dict[Any, int]:
    """The rows of a report's table that have samples, added up by one of their members."""
    totals: dict[Any, int] = {}
    for row in report[table]:
        if row["samples"]:
            totals[row[key]] = totals.get(row[key], 0) + row["samples"]
    return totals

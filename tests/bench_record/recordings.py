"""Tells how much a recording holds."""

import json
from pathlib import Path

from support.tools import hwpgo


def count_branches(recording: Path) -> int:
    return int(json.loads(hwpgo("inspect", "--json", recording).stdout)["branch_entries"])


def describe_recording(recording: Path) -> str:
    return f"{count_branches(recording):,} branches in {recording.stat().st_size / 2**20:.1f} MiB"

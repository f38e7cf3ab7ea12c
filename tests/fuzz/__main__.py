"""Writes the seeds of a target into a folder."""

import sys
from pathlib import Path

from . import write_seeds

write_seeds(sys.argv[1], Path(sys.argv[2]))

"""The rows about large binaries."""

from .workload import Workload

WORKLOADS: list[Workload] = []

"""Measures the software recorder. Run it through `make bench-record`."""

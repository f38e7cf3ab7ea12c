"""Measures how much of a fresh profile's gain a rebased one keeps: `make bench-rebase`."""

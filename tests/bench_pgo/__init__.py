"""Measures how much faster profiles make programs. Run it through `make bench-pgo`."""

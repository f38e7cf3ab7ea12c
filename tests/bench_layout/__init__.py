"""`make bench-layout`: what the order of blocks and functions gains, and what it costs to get."""

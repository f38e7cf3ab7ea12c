"""Compares the speed and memory of hwpgo with llvm-profgen's. Run it with `make bench`."""

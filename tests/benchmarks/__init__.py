"""Benchmarks: `make bench DATA=folder`. docs/benchmarks.md gives their methods."""

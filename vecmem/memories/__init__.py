"""One memory: how it is recognised, written, read back, used and forgotten."""

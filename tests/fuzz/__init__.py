"""Fuzzing of the parsers written here: `make fuzz`."""

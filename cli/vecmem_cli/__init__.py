"""The `vecmem` command: argument parsing and output, and no logic of its own."""

"""Claude Code's own memory files: a guard on the index, and a lint. Neither changes them."""

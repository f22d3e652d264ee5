"""Answer a host's events, quickly and without ever failing it."""

"""The plugin puts OpenCode's events into the common shape."""

from vecmem_adapters.hosts.contract import Dialect


class _OpenCode(Dialect):
    reads_claudes_memory = True  # with the opencode-claude-memory plugin


DIALECT = _OpenCode()

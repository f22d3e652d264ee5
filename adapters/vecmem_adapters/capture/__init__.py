"""Store finished turns, in a process that the host does not wait for."""

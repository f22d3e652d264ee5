"""Turn other programs' files into records. Sources are only ever read."""

from vecmem_adapters.readers.discovery import read_discovered, read_missed
from vecmem_adapters.readers.paths import read_paths
from vecmem_adapters.readers.reading import Reading

__all__ = ["Reading", "read_discovered", "read_missed", "read_paths"]

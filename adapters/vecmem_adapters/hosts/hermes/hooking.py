"""The plugin puts Hermes's events into the common shape."""

from vecmem_adapters.hosts.contract import Dialect

DIALECT = Dialect()

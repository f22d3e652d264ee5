"""All that knows another program: agent hosts, MCP, and other tools' files."""

# Installed metadata of 0.1.0 names `vecmem_adapters.hermes.plugin` as the entry point for Hermes.
__path__.append(f"{__path__[0]}/hosts")

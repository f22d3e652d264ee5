"""All that knows another program: agent hosts, MCP, and other tools' files."""

"""The MCP server. It speaks the protocol itself: the SDK takes too long to import, so that hosts
send their first request without it, and its current release cannot be installed beside Hermes.
"""

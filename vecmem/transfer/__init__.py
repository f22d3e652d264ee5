"""Memories in and out in bulk: import and export."""

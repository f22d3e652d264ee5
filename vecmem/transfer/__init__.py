"""Memories in and out in bulk: import, export, and the JSON Lines that they speak."""

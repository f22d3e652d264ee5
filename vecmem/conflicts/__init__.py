"""Conflicts between stored memories: finding, listing and settling them."""

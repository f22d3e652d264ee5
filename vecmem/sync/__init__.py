"""Carries changes between stores, through a folder or a PostgreSQL server."""

"""Hermes Agent. Hermes imports `plugin` into its own process, so nothing is imported here."""

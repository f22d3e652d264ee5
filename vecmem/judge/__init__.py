"""Decide whether two notes can both be true. Pure rules: no store, no clock, no model."""

"""A module for each family of commands; spec.py says how they are declared."""

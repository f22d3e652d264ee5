"""The ways in which a secret is recognised. text/secrets.py puts them together."""

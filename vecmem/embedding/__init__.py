"""Give passages their vectors, plain or encrypted."""

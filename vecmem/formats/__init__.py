"""The JSON form of a record, and what a reader hands to `import`."""

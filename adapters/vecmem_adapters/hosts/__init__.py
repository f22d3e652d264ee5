"""A folder for each host, the registry of them, and what they share."""

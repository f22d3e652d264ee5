"""Looking after the store: status, check, prune, backups and models."""

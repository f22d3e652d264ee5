"""The key, encryption, and keyed digests."""

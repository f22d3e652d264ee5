"""Privacy levels: the key, encryption, searching what is encrypted, and masking."""

"""What other programs export or store: chat services, and other memory tools."""

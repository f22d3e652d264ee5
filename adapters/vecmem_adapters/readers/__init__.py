"""Read people's files and the hosts' transcripts into records."""

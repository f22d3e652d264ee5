"""How each agent host writes its history down, and which of it is speech. A file for each host."""

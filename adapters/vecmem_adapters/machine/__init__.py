"""This machine: the hosts' folders, how vecmem is started, and the log of failed hooks."""

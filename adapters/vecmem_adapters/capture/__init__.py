"""Store finished turns and changes to imported files, in a process that outlives the hook."""

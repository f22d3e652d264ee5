"""The library's one entrance: `Vecmem`, with a file for each family of methods."""

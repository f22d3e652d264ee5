"""Put the store right: change many memories at once, edit, merge, and undo."""

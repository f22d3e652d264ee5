"""Put vecmem into agent hosts, and take it out again."""

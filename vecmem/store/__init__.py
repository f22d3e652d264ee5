"""All of vecmem's SQL. Functions here take an open connection and decide nothing."""

"""Pure text handling: keyword terms, chunks, dates, passages."""

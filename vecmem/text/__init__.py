"""Pure text handling: decoding, keyword terms, passages, masking and the fence."""

"""The Parquet archive of cold vectors. Only files.py imports pyarrow."""

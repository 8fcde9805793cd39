"""CSV and Parquet. Each row becomes a record, like a line of JSON Lines."""

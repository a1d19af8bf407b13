"""Raw files to typed Parquet, with every row accounted for."""

"""The programs that rules run: files in, one call, files out."""

"""One reader per file format, each yielding `Block`s."""

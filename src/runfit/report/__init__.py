"""The HTML pages, written from the tables and figures alone."""

"""How figures and reports both read the tables."""

"""What the Snakefile works out before any job starts. Nothing here imports a heavy library."""

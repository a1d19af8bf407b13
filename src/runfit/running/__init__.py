"""Inside Snakemake's process: which jobs must run, the workers that run them, and what is shown."""

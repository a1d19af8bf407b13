"""One folder per topic: its declaration, statistics, findings, figures and sections."""

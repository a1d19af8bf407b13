"""One function per rule: labelled tallies in, tidy tables out."""

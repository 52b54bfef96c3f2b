"""The study: its specification, its files, and running it."""

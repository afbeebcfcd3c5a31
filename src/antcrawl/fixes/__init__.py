"""Suggests how a faulty link should be written, and writes that into its file."""

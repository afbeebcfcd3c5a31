"""Comparisons that the interface starts: their sides, their processes, and the review of their suggestions."""

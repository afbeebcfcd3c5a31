"""Findings and exports, read from a store."""

"""Decisions. No I/O and no clock."""

"""Bytes to facts. No network and no clock."""

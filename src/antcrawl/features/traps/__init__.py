"""Cutting off endless URL spaces."""

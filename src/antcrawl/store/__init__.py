"""Keeps a crawl's queue and results, in SQLite or MongoDB."""

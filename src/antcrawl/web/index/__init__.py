"""A SQLite file derived from a store, which the views sort and page in."""

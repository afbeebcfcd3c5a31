"""Revisiting the pages of a stored crawl."""

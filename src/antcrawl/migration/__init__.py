"""Compares two sites by path: what has become of each old URL, and which new page has its content."""

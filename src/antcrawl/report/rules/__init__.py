"""The findings that need more than one row: fragments, redirects, orphans and other warnings."""

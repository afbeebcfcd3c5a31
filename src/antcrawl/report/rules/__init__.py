"""The findings that need more than one row: fragments, warnings, orphans."""

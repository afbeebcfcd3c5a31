"""reStructuredText, as GitHub shows it and as Sphinx extends it."""

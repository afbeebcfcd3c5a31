"""A page's main text, and the fingerprints made from it."""

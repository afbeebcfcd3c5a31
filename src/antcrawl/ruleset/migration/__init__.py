"""The rules of `antcrawl diff`, which a check does not import."""

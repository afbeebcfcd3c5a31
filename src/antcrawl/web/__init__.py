"""The web interface of `antcrawl ui`."""

"""The tools that antcrawl is compared with, and how each is started."""

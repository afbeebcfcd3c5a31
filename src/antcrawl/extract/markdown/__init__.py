"""Markdown and MDX, in the dialects of GitHub and of site generators."""

"""Adds redirects to a site, in the way that it already uses."""

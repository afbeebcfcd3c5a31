"""Logging in through a form, and noticing when a site no longer takes the credentials."""

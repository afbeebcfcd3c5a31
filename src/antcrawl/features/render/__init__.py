"""Running pages' scripts in Chromium."""

"""The loop that every command runs."""

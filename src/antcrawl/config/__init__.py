"""Options: how they are declared, and read from keywords and files."""

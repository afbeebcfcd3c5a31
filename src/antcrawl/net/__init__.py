"""One HTTP exchange, and what is built directly on it."""

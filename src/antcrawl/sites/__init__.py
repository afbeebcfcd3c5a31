"""How a folder answers a URL."""

"""Which queued URL goes first."""

"""The crawler's decisions, as pure functions: they do no I/O, and the time is passed in."""

"""Progress, heartbeats, logs and metrics."""

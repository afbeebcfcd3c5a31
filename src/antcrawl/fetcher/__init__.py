"""Single requests and downloads, as jobs that report their progress and can be cancelled."""

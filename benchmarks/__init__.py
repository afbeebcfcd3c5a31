"""Benchmarks of antcrawl; start them with `benchmarks/run NAME`."""

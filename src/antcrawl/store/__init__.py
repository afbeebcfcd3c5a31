"""Where a crawl's truth is kept."""

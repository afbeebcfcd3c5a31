"""What `Crawler` adds to a crawl: pages for the caller's loop, added URLs and job events."""

"""With GITHUB_TOKEN set, links to github.com are confirmed through its API."""

"""Which published URLs a change loses, and the redirects that a site has."""
